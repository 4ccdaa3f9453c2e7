//! eksctl's own examples, which are not part of this project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use eksctl_rs::config;
use regex::{Captures, Regex};

use crate::support::{Lab, Ran, each_case, is_whole, shared};

/// The start of each refused file's name, and a field that `validate` must name.
const REFUSED: [(&str, &str); 8] = [
    ("12-", "gitops"),
    ("33-", "localZones"),
    ("35-outposts", "outpost"),
    ("36-", "outpost"),
    ("37-", "outpost"),
    ("43-", "remoteNetworkConfig"),
    ("47-", "capabilities"),
    ("48-", "capabilities"),
];

/// By name. None without the folder.
fn examples() -> Option<BTreeMap<String, PathBuf>> {
    let files = shared("eksctl-examples")?.read_dir().unwrap().map(Result::unwrap);
    let named = files.map(|file| (file.file_name().into_string().unwrap(), file.path()));
    Some(named.filter(|(name, _)| name.ends_with(".yaml")).collect())
}

fn refused_field(name: &str) -> Option<&'static str> {
    REFUSED.iter().find(|(start, _)| name.starts_with(start)).map(|(_, field)| *field)
}

#[test]
fn validate_accepts_them_unchanged_or_names_the_field() {
    let Some(examples) = examples() else { return };
    let (lab, mut accepted) = (Lab::new(), 0);
    for (name, path) in &examples {
        let ran = Ran::of(lab.command("validate -f").arg(path));
        match refused_field(name) {
            Some(field) => {
                assert!(ran.code == 1 && ran.stderr.contains(&format!("`{field}` is not supported")), "{ran:?}")
            }
            None => {
                ran.success();
                accepted += 1;
            }
        }
    }
    assert_eq!((accepted, examples.len()), (41, 49));
    assert!(lab.sandbox.calls().is_empty());
}

/// The example's text, with something real in the place of each placeholder.
fn made_real(lab: &mut Lab, path: &Path) -> String {
    lab.env.insert("HOME".into(), lab.folder.path().display().to_string());
    let config = config::load(&[path], &config::Options { env: lab.env.clone(), region: None }).unwrap().config;
    let mut script = lab.stand_ins("for_example.py");
    script.arg(serde_json::to_string(&config).unwrap()).env("AWS_DEFAULT_REGION", &config.metadata.region);
    let swaps: BTreeMap<String, String> = serde_json::from_str(&Ran::of(&mut script).success().stdout).unwrap();
    eprintln!("{}: {swaps:?}", path.file_name().unwrap().display());
    let words = Regex::new(r"kind: ClusterConfig|[\w:/.-]+").unwrap();
    let swap = |word: &Captures| swaps.get(&word[0]).map_or(&word[0], String::as_str).to_owned();
    words.replace_all(&std::fs::read_to_string(path).unwrap(), swap).into_owned()
}

/// A sample of them; all with `WHOLE=1`; those whose names begin with one of the words in `EXAMPLES`.
#[test]
fn each_applies_plans_empty_and_destroys_clean() {
    let Some(examples) = examples() else { return };
    let mut cases: Vec<_> = examples.into_iter().filter(|(name, _)| refused_field(name).is_none()).collect();
    if let Ok(chosen) = std::env::var("EXAMPLES") {
        cases.retain(|(name, _)| chosen.split_whitespace().any(|start| name.starts_with(start)));
    } else if !is_whole() {
        fastrand::Rng::with_seed(1).shuffle(&mut cases);
        cases.truncate(5);
    }
    let passed = each_case(cases, |path| {
        let mut lab = Lab::new();
        let yaml = made_real(&mut lab, &path);
        let before = lab.inventory();
        lab.apply(&yaml);
        assert!(lab.inventory().len() > before.len());
        lab.assert_empty_plan(&yaml);
        lab.destroy(&yaml);
        assert_eq!(lab.inventory(), before);
    });
    assert!(!passed.is_empty());
    println!("{} examples passed", passed.len());
}

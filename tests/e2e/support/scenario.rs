//! The folders of `tests/scenarios`. Their README gives the form.

use std::path::{Path, PathBuf};

use eksctl_rs::{Goal, Preview};
use eksctl_sandbox::{Emulator, Options};

use super::Lab;

pub struct Scenario {
    pub name: String,
    /// Whole configs, to apply in turn.
    pub stages: Vec<String>,
    folder: PathBuf,
    script: String,
}

/// The words of a comment such as `# allow-destroy: a b`.
fn directive<'a>(stage: &'a str, name: &str) -> Vec<&'a str> {
    let lines = stage.lines().filter_map(|line| line.strip_prefix("# ")?.strip_prefix(name)?.strip_prefix(':'));
    lines.flat_map(str::split_whitespace).collect()
}

impl Scenario {
    /// Those that the emulator can run, or those whose names begin with the value of `SCENARIO`.
    pub fn all() -> Vec<Self> {
        let chosen = std::env::var("SCENARIO").unwrap_or_default();
        let mut all: Vec<_> = Self::root()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.join("1.yaml").exists())
            .map(|path| Self::named(path.file_name().unwrap().to_str().unwrap()))
            .collect();
        all.retain(|s| {
            s.name.starts_with(&chosen)
                && !directive(&s.stages[0], "not-on").contains(&Emulator::shared().kind().name())
        });
        all.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(!all.is_empty(), "no scenario is named {chosen}");
        all
    }

    pub fn named(name: &str) -> Self {
        let folder = Self::root().join(name);
        let read = |file: String| std::fs::read_to_string(folder.join(file)).ok();
        let stages = (1..).map_while(|number| read(format!("{number}.yaml"))).collect();
        Self { name: name.to_owned(), stages, script: read("scenario.py".to_owned()).unwrap_or_default(), folder }
    }

    fn root() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios")
    }

    /// A lab with the scenario's set-up done, and what the account holds by then.
    pub fn lab(&self, options: Options) -> (Lab, Vec<String>) {
        let mut lab = Lab::with(options);
        for entry in self.folder.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            std::fs::copy(entry.path(), lab.folder.path().join(entry.file_name())).unwrap();
        }
        let Some(printed) = self.call(&lab, "setup") else { return (lab, Vec::new()) };
        let made: Option<Vec<(String, String)>> =
            serde_json::from_str::<Option<std::collections::BTreeMap<_, _>>>(printed.lines().last().unwrap())
                .unwrap()
                .map(Vec::from_iter);
        lab.env.extend(made.unwrap_or_default());
        let inventory = lab.inventory();
        (lab, inventory)
    }

    /// Calls a function of `scenario.py`, if it has it.
    #[track_caller]
    pub fn call(&self, lab: &Lab, function: &str) -> Option<String> {
        let code = format!("import scenario\nprint(json.dumps(scenario.{function}(), default=str))");
        self.script.contains(&format!("def {function}(")).then(|| lab.python(&code))
    }

    /// Applies a stage with the consent that it declares.
    #[track_caller]
    pub fn apply(&self, lab: &Lab, stage: usize) -> Preview {
        lab.run(&self.stages[stage], Goal::Apply, &self.consent(stage))
    }

    pub fn consent(&self, stage: usize) -> Vec<&str> {
        directive(&self.stages[stage], "allow-destroy")
    }

    pub fn last(&self) -> &str {
        self.stages.last().unwrap()
    }
}

//! Secrets: whose value counts, their recovery window, and that no value gets out.

use std::sync::{Arc, Mutex};

use eksctl_rs::Goal;
use eksctl_sandbox::AwsError;
use sha2::{Digest, Sha256};

use crate::databases::small;
use crate::support::Lab;

const GENERATED: &str = "secrets: [{name: made, generate: {}}, {name: theirs}]
caches: [{name: kv, engine: valkey, nodeType: cache.t4g.small}]";

fn value(lab: &Lab, name: &str) -> String {
    lab.python(&format!(
        "print(boto3.client('secretsmanager').get_secret_value(SecretId='shop/{name}')['SecretString'])"
    ))
}

fn put(lab: &Lab, name: &str, value: &str) {
    lab.python(&format!(
        "boto3.client('secretsmanager').put_secret_value(SecretId='shop/{name}', SecretString='{value}')"
    ));
}

#[track_caller]
fn assert_absent(value: &str, place: &str, text: &str) {
    let hash: String = Sha256::digest(value).iter().take(4).map(|byte| format!("{byte:02x}")).collect();
    assert!(!text.contains(value) && !text.contains(&hash), "{value} shows in {place}");
}

#[test]
fn a_value_put_in_later_is_left_alone_and_survives_a_destroy() {
    let (lab, yaml) = (Lab::new(), small("secrets: [{name: made, generate: {}}, {name: theirs, recoveryDays: 7}]"));
    lab.apply(&yaml);
    put(&lab, "made", "rotated");
    put(&lab, "theirs", "filled-in");
    lab.assert_empty_plan(&yaml);

    lab.run(&yaml, Goal::Destroy { delete_data: false }, &[]);
    let deletions = lab.sandbox.calls().into_iter().filter(|call| call.action == "DeleteSecret");
    let mut windows: Vec<_> = deletions.map(|call| call.params["RecoveryWindowInDays"].as_u64()).collect();
    windows.sort();
    assert_eq!(windows, [None, Some(7)]);
    lab.apply(&yaml);
    assert_eq!([value(&lab, "made"), value(&lab, "theirs")], ["rotated", "filled-in"]);
    lab.assert_empty_plan(&yaml);
}

#[test]
fn a_strangers_secret_that_awaits_deletion_is_not_restored() {
    let lab = Lab::new();
    lab.python(
        "c = boto3.client('secretsmanager')\nc.create_secret(Name='shop/a')\nc.delete_secret(SecretId='shop/a')",
    );
    assert!(lab.refusal(&small("secrets: [{name: a}]")).contains("secrets.a"));
}

#[test]
fn no_value_shows_in_state_plans_output_or_errors() {
    let mut lab = Lab::new();
    let yaml = small(&format!("{GENERATED}\n---\nsecrets: [{{name: given, fromEnv: GIVEN}}]"));
    lab.write("cluster.yaml", &yaml);
    let unset = lab.cli("plan -f cluster.yaml");
    assert!(unset.code == 1 && unset.stderr.contains("variable is not set"), "{unset:?}");

    let mut seen = Vec::new();
    let mut run = |lab: &Lab, arguments: &str, code| {
        let ran = lab.cli(&format!("{arguments} -vvv"));
        assert_eq!(ran.code, code, "{arguments}: {ran:?}");
        let state = lab.folder.path().join("state").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        let files = state.chain([lab.folder.path().join("saved.plan")]).filter_map(|path| std::fs::read(path).ok());
        seen.extend(files.map(|bytes| (format!("a file after {arguments}"), String::from_utf8(bytes).unwrap())));
        seen.push((arguments.to_owned(), format!("{}{}", ran.stdout, ran.stderr)));
        ran.stdout
    };
    lab.env.insert("GIVEN".into(), "canary-one".into());
    run(&lab, "plan -f cluster.yaml --out saved.plan", 0);
    run(&lab, "apply saved.plan --yes", 0);
    assert_eq!(value(&lab, "given"), "canary-one");
    put(&lab, "theirs", "canary-theirs");
    run(&lab, "plan -f cluster.yaml --detailed-exitcode", 0);

    lab.env.insert("GIVEN".into(), "canary-two".into());
    assert!(run(&lab, "plan -f cluster.yaml -o json --out saved.plan", 0).contains("secrets.given"));
    lab.sandbox.fail("PutSecretValue", AwsError::new("ValidationException", "'canary-two' will not do"), 1);
    run(&lab, "apply -f cluster.yaml --yes", 1);
    // A kill leaves the journal behind.
    assert!(lab.kill_after("apply -f cluster.yaml --yes", "PutSecretValue"));
    run(&lab, "state show -f cluster.yaml secrets.given", 0);
    run(&lab, "apply -f cluster.yaml --yes", 0);
    run(&lab, "output -f cluster.yaml", 0);
    let values = ["made", "theirs", "given", "caches/kv"].map(|name| value(&lab, name));
    assert_eq!(values[2], "canary-two");

    lab.sandbox.fail("GetSecretValue", AwsError::new("AccessDeniedException", "not for this role"), 1);
    assert!(run(&lab, "plan -f cluster.yaml --detailed-exitcode", 2).contains("secrets.given"));
    lab.env.remove("GIVEN");
    run(&lab, "destroy -f cluster.yaml --yes", 0);

    assert!(seen.iter().any(|(_, text)| text.contains("secretsmanager:PutSecretValue")), "nothing was traced");
    for value in values.iter().map(String::as_str).chain(["canary-one"]) {
        seen.iter().for_each(|(place, text)| assert_absent(value, place, text));
    }
}

#[derive(Clone, Default)]
struct Trace(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Trace {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn no_value_shows_to_an_embedder_who_traces_the_sdk() {
    let (lab, trace) = (Lab::new(), Trace::default());
    let writer = trace.clone();
    let subscriber =
        tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(move || writer.clone());
    let yaml = small(&format!("{GENERATED}\niam: {{users: [{{name: ci}}]}}"));
    tracing::subscriber::with_default(subscriber.finish(), || lab.apply(&yaml));
    let text = String::from_utf8(trace.0.lock().unwrap().clone()).unwrap();
    assert!(text.contains("transmitting request"), "the SDK was not traced");
    for name in ["made", "caches/kv"] {
        assert_absent(&value(&lab, name), "the trace", &text);
    }
    assert_absent(&crate::grants::stored_key(&lab)[1], "the trace", &text);
}

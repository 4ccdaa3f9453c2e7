//! Whole commands, through the program.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use eksctl_rs::CancellationToken;
use eksctl_sandbox::{AwsError, Faults, Moment, Timing, Verdict};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Lab, Ran, cluster};

const SMALL: &str = "availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}";
const STATE: &str = "state/shop.us-west-2.json";

/// A lab with `c.yaml`, and `tag.yaml` to lay over it.
fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("c.yaml", &cluster(SMALL));
    lab.write("tag.yaml", "metadata: {tags: {team: web}}");
    lab
}

fn applied() -> Lab {
    let lab = lab();
    lab.cli("apply -f c.yaml --yes").success();
    lab.sandbox.clear_calls();
    lab
}

#[track_caller]
fn fails(ran: Ran, words: &[&str]) -> Ran {
    assert!(ran.code == 1 && words.iter().all(|word| ran.stderr.contains(word)), "{ran:#?}");
    ran
}

fn json(lab: &Lab, arguments: &str) -> Value {
    serde_json::from_str(&lab.cli(arguments).success().stdout).unwrap()
}

fn changing_calls(lab: &Lab) -> usize {
    lab.sandbox.calls().iter().filter(|call| call.changes()).count()
}

fn read(lab: &Lab, name: &str) -> String {
    fs::read_to_string(lab.folder.path().join(name)).unwrap()
}

fn mode(lab: &Lab, name: &str) -> u32 {
    fs::metadata(lab.folder.path().join(name)).unwrap().permissions().mode() & 0o777
}

fn tag_vpc(lab: &Lab, value: &str) {
    let vpc = "ec2.describe_vpcs(Filters=[{'Name': 'tag:eksctl-rs:stack', 'Values': ['shop']}])['Vpcs'][0]['VpcId']";
    lab.python(&format!(
        "ec2 = boto3.client('ec2', 'us-west-2')\nec2.create_tags(Resources=[{vpc}], Tags=[{{'Key': 'team', 'Value': '{value}'}}])"
    ));
}

/// Runs the program on a terminal and types `keys` at its question. Returns the exit code and the screen.
fn on_terminal(lab: &Lab, arguments: &str, question: &str, keys: &str) -> (i64, String) {
    let script = format!(
        "import contextlib, os, pty
pid, terminal = pty.fork()
if pid == 0:
    os.execve({program:?}, ['eksctl-rs', *{arguments:?}.split()], os.environ | {{'TERM': 'xterm'}})
screen, keys = b'', {keys}.encode()
with contextlib.suppress(OSError):
    while more := os.read(terminal, 4096):
        screen += more
        if keys and {question:?}.encode() in screen:
            keys = keys[os.write(terminal, keys):]
print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen.decode()]))",
        program = env!("CARGO_BIN_EXE_eksctl-rs"),
        keys = Value::from(keys),
    );
    serde_json::from_str(&lab.python(&script)).unwrap()
}

/// Starts the program, and returns once it has sent `action`. That call is held until the token is cancelled.
fn held_at(lab: &Lab, arguments: &str, action: &'static str) -> (Child, CancellationToken) {
    let (reached, release) = (CancellationToken::new(), CancellationToken::new());
    let (tell, wait) = (reached.clone(), release.clone());
    lab.sandbox.set_hook(move |call, moment| {
        if call.action == action && moment == Moment::After {
            tell.cancel();
            futures::executor::block_on(wait.cancelled());
        }
        Verdict::Proceed
    });
    let mut command = lab.command(arguments);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while !reached.is_cancelled() {
        assert!(child.try_wait().unwrap().is_none(), "`{arguments}` ended before {action}");
        std::thread::sleep(Duration::from_millis(5));
    }
    (child, release)
}

/// Signals the program, waits until it says `answer`, calls `then`, and returns the rest of what it says.
fn stop(mut child: Child, signal: Signal, answer: &str, then: impl FnOnce(Pid)) -> String {
    let (pid, mut stderr) = (Pid::from_child(&child), BufReader::new(child.stderr.take().unwrap()));
    kill_process(pid, signal).unwrap();
    assert!(stderr.by_ref().lines().any(|line| line.unwrap().contains(answer)));
    then(pid);
    let rest = std::io::read_to_string(stderr).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1), "{rest}");
    rest
}

#[test]
fn plan_apply_output_and_destroy_with_their_exit_codes() {
    let lab = lab();
    assert_eq!(lab.cli("plan -f c.yaml --detailed-exitcode").code, 2);
    let plan = json(&lab, "plan -f c.yaml -o json");
    let cluster = plan["changes"].as_array().unwrap().iter().find(|change| change["address"] == "cluster").unwrap();
    assert_eq!([&cluster["kind"], &cluster["action"]], ["eks.cluster", "create"]);
    assert!(lab.cli("plan -f c.yaml -o markdown").success().stdout.contains("```diff\n"));
    assert!(!lab.folder.path().join("state").exists());
    fails(lab.cli("apply -f c.yaml"), &["--yes"]);
    assert_eq!(changing_calls(&lab), 0);

    let ran = lab.cli("apply -f c.yaml --yes -vv").success();
    assert!(ran.stderr.contains("created cluster") && ran.stdout.contains("Applied in"), "{ran:#?}");
    assert!(ran.stderr.contains("eks:CreateCluster") && !ran.stderr.contains("SANDBOXADMIN"));
    assert!(!ran.stdout.contains('\u{1b}') && !ran.stderr.contains('\u{1b}'));
    assert!(lab.cli("plan -f c.yaml --detailed-exitcode").success().stdout.contains("No changes."));
    assert_eq!(lab.cli("apply -f c.yaml").success().stderr, "");

    let endpoint =
        lab.python("print(boto3.client('eks', 'us-west-2').describe_cluster(name='shop')['cluster']['endpoint'])");
    lab.sandbox.clear_calls();
    assert_eq!(lab.cli("output -f c.yaml endpoint").success().stdout, format!("{endpoint}\n"));
    assert_eq!(json(&lab, "output -f c.yaml -o json")["clusterName"], "shop");
    fails(lab.cli("output -f c.yaml nope"), &["nope", "clusterName"]);
    fails(lab.cli("output -f c.yaml --state elsewhere"), &["no state"]);
    assert!(lab.sandbox.calls().is_empty());

    assert!(fails(lab.cli("destroy -f c.yaml"), &["--yes"]).stdout.contains(lab.sandbox.account()));
    lab.cli("destroy -f c.yaml --yes").success();
    assert_eq!(lab.inventory(), [""; 0]);
    assert!(lab.cli("destroy -f c.yaml").success().stdout.contains("Nothing to destroy."));
}

#[test]
fn wrong_arguments_and_configs_exit_with_1_before_any_call() {
    let lab = lab();
    for arguments in
        ["", "nope", "plan", "plan -f c.yaml --nope", "plan -f c.yaml --timeout 5", "plan -f no.yaml", "token"]
    {
        fails(lab.cli(arguments), &[]);
    }
    fails(lab.cli("apply c.yaml"), &["goes after -f"]);
    lab.write("bad.yaml", "vpcc: {}");
    fails(lab.cli("apply -f c.yaml -f bad.yaml --yes"), &["bad.yaml:1:1", "vpcc"]);
    let report: Value =
        serde_json::from_str(&fails(lab.cli("validate -f c.yaml -f bad.yaml -o json"), &[]).stdout).unwrap();
    assert_eq!(report["diagnostics"][0]["file"], "bad.yaml");
    for (arguments, word) in
        [("validate -f c.yaml", "valid"), ("--version", "eksctl-rs 0."), ("completions bash", "kubeconfig")]
    {
        assert!(lab.cli(arguments).success().stdout.contains(word));
    }
    assert!(json(&lab, "schema")["properties"]["managedNodeGroups"].is_object());
    assert!(lab.sandbox.calls().is_empty());
}

#[test]
fn a_closed_pipe_stops_nothing() {
    let lab = lab();
    for arguments in ["schema", "completions zsh", "apply -f c.yaml --yes -v"] {
        let (_, pipe) = std::io::pipe().unwrap();
        assert!(lab.command(arguments).stdout(pipe.try_clone().unwrap()).stderr(pipe).status().unwrap().success());
    }
    lab.cli("plan -f c.yaml --detailed-exitcode").success();
}

#[test]
fn missing_and_expired_credentials_get_a_short_message() {
    let lab = lab();
    for arguments in ["plan -f c.yaml", "token -f c.yaml"] {
        let mut command = lab.command(arguments);
        command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        assert_eq!(fails(Ran::of(&mut command), &["no AWS credentials", "--profile"]).stderr.lines().count(), 2);
    }
    lab.sandbox.set_faults(Faults { credentials_expire_after: Some(0), ..Faults::default() });
    assert_eq!(fails(lab.cli("apply -f c.yaml --yes"), &["Expired", "sign in"]).stderr.lines().count(), 2);
    assert!(lab.sandbox.calls().iter().all(|call| call.action == "GetCallerIdentity"));
}

#[test]
fn a_failed_or_slow_step_is_named_and_the_next_run_goes_on() {
    let lab = lab();
    lab.sandbox.fail("CreateRole", AwsError::new("AccessDenied", "Not you.").with_status(403), 1);
    let words = ["creating cluster.role", "iam:CreateRole failed with AccessDenied: Not you.", "hint:", "not started"];
    fails(lab.cli("apply -f c.yaml --yes"), &words);
    lab.sandbox.set_timing(Timing::instant().with("CreateCluster", Duration::from_secs(3600)));
    fails(lab.cli("apply -f c.yaml --yes --timeout 3s"), &["had not finished after 3s", "--timeout"]);
    lab.sandbox.finish_pending();
    lab.cli("apply -f c.yaml --yes").success();
}

#[test]
fn replacing_the_cluster_is_refused_with_the_flag_to_add() {
    let lab = applied();
    lab.write("range.yaml", "kubernetesNetworkConfig: {serviceIPv4CIDR: 172.29.0.0/16}");
    let ran = fails(lab.cli("apply -f c.yaml -f range.yaml --yes"), &["--allow-destroy cluster"]);
    assert!(ran.stdout.contains("(forces replacement)"));
    lab.cli("plan -f c.yaml -f range.yaml --out p").success();
    fails(lab.cli("apply p"), &["--allow-destroy cluster"]);
    assert_eq!(changing_calls(&lab), 0);
    lab.cli("apply p --allow-destroy cluster").success();
    lab.cli("plan -f c.yaml -f range.yaml --detailed-exitcode").success();
}

#[test]
fn a_saved_plan_needs_no_files_and_is_refused_once_anything_has_moved() {
    let (lab, other) = (lab(), Lab::new());
    lab.cli("plan -f c.yaml --out first").success();
    assert_eq!(mode(&lab, "first"), 0o600);
    other.write("first", &read(&lab, "first"));
    fails(other.cli("apply first --state state"), &["out of date", lab.sandbox.account()]);
    other.write("cut", &read(&lab, "first")[..500]);
    fails(other.cli("apply cut"), &["as a saved plan"]);
    assert_eq!(changing_calls(&other), 0);

    fs::remove_file(lab.folder.path().join("c.yaml")).unwrap();
    lab.cli("apply first").success();
    lab.write("c.yaml", &cluster(SMALL));
    lab.cli("plan -f c.yaml --detailed-exitcode").success();
    lab.cli("plan -f c.yaml -f tag.yaml --out second").success();
    tag_vpc(&lab, "theirs");
    lab.sandbox.clear_calls();
    fails(lab.cli("apply first"), &["state has been written since"]);
    fails(lab.cli("apply second"), &["vpc has changed since"]);
    assert_eq!(changing_calls(&lab), 0);

    lab.cli("plan -f c.yaml --destroy --out last").success();
    lab.cli("apply last").success();
    assert_eq!(lab.inventory(), [""; 0]);
}

#[test]
fn questions_on_a_terminal() {
    let lab = lab();
    for (keys, words) in [("no\n", "not approved"), ("\u{4}", "not approved"), ("\u{3}", "interrupted")] {
        let (code, screen) = on_terminal(&lab, "apply -f c.yaml", "[y/N]", keys);
        assert!(code == 1 && screen.contains(words), "{screen}");
        assert_eq!(read(&lab, "state/shop.us-west-2.lock"), "");
    }
    assert_eq!(changing_calls(&lab), 0);
    lab.sandbox.set_timing(Timing::instant().with("CreateCluster", Duration::from_secs(2)));
    let (code, screen) = on_terminal(&lab, "apply -f c.yaml", "[y/N]", "yes\n");
    assert!(code == 0 && screen.contains("creating cluster") && screen.contains(" left"), "{screen}");
    assert_eq!(on_terminal(&lab, "destroy -f c.yaml", "name to go on", "yes\n").0, 1);
    assert_eq!(on_terminal(&lab, "destroy -f c.yaml", "name to go on", "shop\n").0, 0);
    assert_eq!(lab.inventory(), [""; 0]);
}

#[test]
fn a_signal_stops_a_plan_or_an_apply_and_a_second_exits_at_once() {
    let lab = lab();
    let (planning, release) = held_at(&lab, "apply -f c.yaml --yes", "DescribeCluster");
    fails(lab.cli("apply -f c.yaml --yes"), &["is locked by", "--lock-timeout"]);
    assert!(stop(planning, Signal::INT, "interrupted", drop).contains("nothing was changed"));
    release.cancel();
    assert_eq!(read(&lab, "state/shop.us-west-2.lock"), "");

    let (applying, release) = held_at(&lab, "apply -f c.yaml --yes", "CreateVpc");
    assert!(stop(applying, Signal::TERM, "Stopping", |_| release.cancel()).contains("run the same command again"));
    assert!(lab.cli("state list -f c.yaml").success().stdout.contains(" vpc-"));
    assert!(lab.sandbox.calls().iter().all(|call| call.action != "CreateSubnet"));

    let (applying, release) = held_at(&lab, "apply -f c.yaml --yes", "CreateCluster");
    assert!(
        stop(applying, Signal::INT, "Stopping", |pid| kill_process(pid, Signal::INT).unwrap())
            .contains("Stopped at once")
    );
    release.cancel();
    lab.sandbox.wait_until_idle();
    lab.cli("apply -f c.yaml --yes").success();
    let count =
        |action| lab.sandbox.calls().iter().filter(|call| call.action == action && call.error.is_none()).count();
    assert_eq!(["CreateVpc", "CreateCluster"].map(count), [1, 1]);
}

#[test]
fn state_is_listed_edited_restored_and_recovered() {
    let lab = applied();
    let all = lab.cli("state list -f c.yaml").success().stdout;
    assert_eq!(json(&lab, "state show cluster -f c.yaml -o json")[0]["spec"]["version"], "1.35");
    assert!(lab.cli("state show cluster.role -f c.yaml").success().stdout.contains("spec.trust"));
    fails(lab.cli("state show nope -f c.yaml"), &["holds nothing at nope"]);
    let serial = json(&lab, "state history -f c.yaml -o json").as_array().unwrap().last().unwrap()["serial"].clone();

    fails(lab.cli("state rm vpc -f c.yaml"), &["--yes"]);
    fails(lab.cli("state mv vpc cluster -f c.yaml --yes"), &["already holds"]);
    assert_eq!(lab.cli("state list -f c.yaml").stdout, all);
    lab.cli("state mv vpc net -f c.yaml --yes").success();
    assert_eq!(json(&lab, "state list net -f c.yaml -o json")[0]["kind"], "ec2.vpc");
    lab.cli("state rm net -f c.yaml --yes").success();
    assert!(!lab.cli("state list -f c.yaml").stdout.contains("ec2.vpc"));
    fails(lab.cli("state restore 99999 -f c.yaml --yes"), &["state history"]);
    lab.cli(&format!("state restore {serial} -f c.yaml --yes")).success();
    assert_eq!(lab.cli("state list -f c.yaml").stdout, all);
    assert!(lab.cli("state unlock -f c.yaml --yes").success().stdout.contains("not locked"));
    assert!(lab.sandbox.calls().is_empty());

    fs::remove_dir_all(lab.folder.path().join("state")).unwrap();
    fails(lab.cli("apply -f c.yaml --yes"), &["state recover"]);
    fails(lab.cli("destroy -f c.yaml --yes"), &["state recover"]);
    lab.cli("state recover -f c.yaml --yes").success();
    lab.cli("plan -f c.yaml --detailed-exitcode").success();
}

#[test]
fn damaged_and_newer_state_is_never_overwritten() {
    let lab = applied();
    let good = read(&lab, STATE);
    let serial = serde_json::from_str::<Value>(&good).unwrap()["serial"].clone();
    let restore = format!("state restore {serial}");
    let newer = good.replace("\"formatVersion\": 1", "\"formatVersion\": 99");
    for (text, word) in [(&good[..good.len() / 2], "damaged"), ("", "damaged"), (&newer, "format 99")] {
        lab.write(STATE, text);
        for command in ["apply", "destroy", "state recover", "state rm vpc", "state move new", &restore] {
            fails(lab.cli(&format!("{command} -f c.yaml --yes")), &[word]);
            assert_eq!(read(&lab, STATE), text);
        }
    }
    assert_eq!(changing_calls(&lab), 0);
    fs::remove_file(lab.folder.path().join(STATE)).unwrap();
    lab.cli(&format!("{restore} -f c.yaml --yes")).success();
    lab.cli("plan -f c.yaml --detailed-exitcode").success();
}

#[test]
fn state_moves_to_a_new_bucket_and_back() {
    let lab = applied();
    let bucket = format!("moved-{}", lab.sandbox.account());
    let place = format!("s3://{bucket}/team");
    fails(lab.cli("state move state -f c.yaml --yes"), &["already"]);
    fails(lab.cli(&format!("state move {place} -f c.yaml --yes")), &[&bucket]);
    fs::create_dir(lab.folder.path().join("taken")).unwrap();
    lab.write("taken/shop.us-west-2.json", &read(&lab, STATE));
    lab.cli("state rm vpc -f c.yaml --state taken --yes").success();
    fails(lab.cli("state move taken -f c.yaml --yes"), &["already state with resources"]);

    lab.cli(&format!("state move {place} --create-bucket -f c.yaml --yes")).success();
    let held =
        format!("json.load(boto3.client('s3').get_object(Bucket='{bucket}', Key='team/shop.us-west-2.json')['Body'])");
    assert_eq!(lab.python(&format!("print(any(r['id'] == 'shop' for r in {held}['resources'].values()))")), "True");
    fails(lab.cli("apply -f c.yaml --yes"), &["has moved to", &place]);
    lab.cli(&format!("apply -f c.yaml -f tag.yaml --state {place} --yes")).success();

    lab.cli(&format!("state move state --state {place} -f c.yaml --yes")).success();
    fails(lab.cli(&format!("plan -f c.yaml --state {place}")), &["has moved to"]);
    lab.cli("plan -f c.yaml -f tag.yaml --detailed-exitcode").success();
}

#[test]
fn kubeconfig_keeps_all_else_in_the_file() {
    let lab = applied();
    let theirs = "apiVersion: v1\nkind: Config\nx-note: kept\nusers: [{name: '007', user: {token: 'no'}}]
clusters: null\ncontexts: [{name: mine, context: {cluster: old, namespace: web}}]";
    std::os::unix::fs::symlink(lab.write("real", theirs), lab.folder.path().join("link")).unwrap();
    for _ in 0..2 {
        Ran::of(lab.command("kubeconfig -f c.yaml --context mine --profile ops").env("KUBECONFIG", "absent:link"))
            .success();
    }
    let view = Ran::of(lab.program("kubectl").args("config view --raw -o json --kubeconfig real".split(' '))).success();
    let seen: Value = serde_json::from_str(&view.stdout).unwrap();
    assert_eq!([&seen["current-context"], &seen["contexts"][0]["context"]["namespace"]], ["mine", "web"]);
    assert_eq!([&seen["users"][0]["name"], &seen["users"][0]["user"]["token"]], ["007", "no"]);
    let arguments = ["token", "--cluster", "shop", "--region", "us-west-2", "--profile", "ops"];
    assert_eq!(seen["users"][1]["user"]["exec"]["args"], Value::from(arguments));
    assert_eq!(["clusters", "contexts", "users"].map(|list| seen[list].as_array().unwrap().len()), [1, 1, 2]);
    assert!(read(&lab, "real").contains("x-note: kept") && mode(&lab, "real") == 0o600);

    lab.write("broken", "users: [{token: hunter2");
    let ran = fails(lab.cli("kubeconfig -f c.yaml --kubeconfig broken"), &["not a kubeconfig"]);
    assert!(!ran.stderr.contains("hunter2") && read(&lab, "broken") == "users: [{token: hunter2");
}

#[test]
fn the_token_is_the_one_that_botocore_would_sign() {
    let lab = Lab::new();
    for (region, domain) in [("us-west-2", "amazonaws.com"), ("cn-north-1", "amazonaws.com.cn")] {
        let mut command = lab.command(&format!("token --cluster shop --region {region}"));
        let credential = Ran::of(command.env("AWS_SESSION_TOKEN", "a+b/c=")).success().stdout;
        lab.write("credential.json", &credential);
        lab.python(&format!(
            "import base64, botocore.auth, botocore.awsrequest, botocore.credentials, datetime, os, urllib.parse as url
credential = json.load(open('credential.json'))
prefix, token = credential['status']['token'].split('.')
assert (credential['kind'], prefix, '=' in token) == ('ExecCredential', 'k8s-aws-v1', False)
ours = url.urlsplit(base64.urlsafe_b64decode(token + '==').decode())
signed = datetime.datetime.strptime(url.parse_qs(ours.query)['X-Amz-Date'][0], '%Y%m%dT%H%M%S%z')
assert (datetime.datetime.fromisoformat(credential['status']['expirationTimestamp']) - signed).seconds == 840
botocore.auth.get_current_datetime = lambda: signed
keys = botocore.credentials.Credentials(os.environ['AWS_ACCESS_KEY_ID'], os.environ['AWS_SECRET_ACCESS_KEY'], 'a+b/c=')
request = botocore.awsrequest.AWSRequest(
    'GET', 'https://sts.{region}.{domain}/?Action=GetCallerIdentity&Version=2011-06-15', {{'x-k8s-aws-id': 'shop'}})
botocore.auth.SigV4QueryAuth(keys, 'sts', '{region}', 60).add_auth(request)
theirs = url.urlsplit(request.url)
assert (ours[:3], url.parse_qs(ours.query)) == (theirs[:3], url.parse_qs(theirs.query)), (ours, theirs)"
        ));
    }
    assert!(lab.sandbox.calls().is_empty());
}

//! The sandbox as its users meet it. The client is boto3; the longer scenarios are the Python files beside this one.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use eksctl_sandbox::{AwsError, Faults, Identity, Moment, Options, Sandbox, Timing, Verdict};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sandbox");
const HOUR: Duration = Duration::from_secs(3600);

fn succeed(command: &mut Command) -> String {
    let output = command.current_dir(FOLDER).output().expect("the command starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().into()
}

fn python(sandbox: &Sandbox, code: &str) -> String {
    succeed(sandbox.command("python").args(["-c", &format!("from aws import *\n{code}")]))
}

fn kinds(sandbox: &Sandbox) -> Vec<String> {
    sandbox.leftovers().into_iter().map(|leftover| leftover.kind).collect()
}

fn scenario_leaves_nothing(script: &str) {
    let sandbox = Sandbox::start();
    succeed(sandbox.command("python").arg(script));
    assert_eq!(sandbox.leftovers(), []);
}

#[test]
fn network_follows_aws() {
    scenario_leaves_nothing("network.py");
}

#[test]
fn identity_follows_aws() {
    scenario_leaves_nothing("identity.py");
}

#[test]
fn cluster_follows_aws() {
    scenario_leaves_nothing("cluster.py");
}

#[test]
fn data_follows_aws() {
    scenario_leaves_nothing("data.py");
}

#[test]
fn kubernetes_admits_tokens_and_drains_nodes() {
    succeed(Sandbox::start().command("python").arg("workloads.py"));
}

#[tokio::test]
async fn leftovers_list_what_one_account_holds() {
    let (sandbox, neighbour) = (Sandbox::start(), Sandbox::start());
    python(
        &sandbox,
        "cluster(network(), tags={'a': 'b'}); client('kms').create_key(); client('sqs').create_queue(QueueName='q')",
    );
    python(&neighbour, "assert not iam.list_roles()['Roles']; ec2.describe_vpcs()");
    let expected = "ec2:internet-gateway ec2:route-table ec2:security-group ec2:security-group-rule ec2:subnet ec2:subnet ec2:vpc eks:cluster \
                    iam:attachment iam:role kms:key sqs:queue";
    assert_eq!(kinds(&sandbox).join(" "), expected);
    assert!(sandbox.leftovers().iter().any(|leftover| leftover.id == "c" && leftover.tags["a"] == "b"));
    assert_eq!(neighbour.leftovers(), []);
}

#[test]
fn pending_states_last_until_their_time() {
    let timing = Timing::instant().with("CreateCluster", HOUR).with("UpdateClusterConfig", HOUR);
    let sandbox = Sandbox::with(Options { timing, ..Options::default() });
    python(
        &sandbox,
        "cluster(network()); refused('InvalidRequestException', eks.create_addon, clusterName='c', addonName='coredns')",
    );
    sandbox.finish_pending();
    python(
        &sandbox,
        "eks.update_cluster_config(name='c', deletionProtection=True)\n\
         refused('ResourceInUseException', eks.update_cluster_version, 'in progress', name='c', version='1.36')",
    );
    sandbox.finish_pending();
    python(&sandbox, "refused('InvalidRequestException', eks.delete_cluster, 'protection', name='c')");
}

#[test]
fn a_seed_repeats_its_faults_and_lost_answers_take_effect() {
    let run = |seed| {
        let sandbox = Sandbox::with(Options { faults: Faults::random(seed, 0.6), ..Options::default() });
        python(&sandbox, "for _ in range(30):\n try: ec2.create_internet_gateway()\n except Exception: pass");
        let errors: Vec<_> = sandbox.calls().into_iter().map(|call| call.error).collect();
        assert!(sandbox.leftovers().len() > errors.iter().filter(|error| error.is_none()).count());
        errors
    };
    let errors = run(1);
    assert!(errors.contains(&Some("RequestLimitExceeded".into())));
    assert_eq!(errors, run(1));
    assert_ne!(errors, run(2));
}

#[test]
fn named_faults_hit_their_calls() {
    let sandbox = Sandbox::start();
    sandbox.set_faults(Faults { read_lag: HOUR, ..Faults::default() });
    python(
        &sandbox,
        "refused('InvalidVpcID.NotFound', network)\n\
         assert not ec2.describe_vpcs(Filters=where('tag:Name', 'main'))['Vpcs']",
    );
    sandbox.set_faults(Faults { iam_lag: HOUR, ..Faults::default() });
    python(
        &sandbox,
        "refused('InvalidParameterException', cluster, 'does not exist', net=network()); delete_role('cluster')",
    );

    sandbox.set_faults(Faults { failing_nat_gateways: 1, failing_node_groups: 1, ..Faults::default() });
    let states = python(
        &sandbox,
        "net = network(); net.open(); cluster(net); node = role('node', 'ec2', *NODE_POLICIES)\n\
         for name in 'ab':\n \
             nat = ec2.create_nat_gateway(SubnetId=net.subnets[0], ConnectivityType='private')['NatGateway']\n \
             print(ec2.describe_nat_gateways(NatGatewayIds=[nat['NatGatewayId']])['NatGateways'][0]['State'])\n \
             eks.create_nodegroup(clusterName='c', nodegroupName=name, subnets=net.subnets, nodeRole=node)\n \
             print(eks.describe_nodegroup(clusterName='c', nodegroupName=name)['nodegroup']['status'])",
    );
    assert_eq!(states, "failed\nCREATE_FAILED\navailable\nACTIVE");

    sandbox.set_faults(Faults { aws_rate_limits: true, ..Faults::default() });
    python(
        &sandbox,
        "refused('RequestLimitExceeded', lambda: [ec2.delete_vpc_endpoints(VpcEndpointIds=['vpce-0']) for _ in range(99)])",
    );

    sandbox.set_faults(Faults { credentials_expire_after: Some(2), ..Faults::default() });
    sandbox.fail("iam:ListRoles", AwsError::new("ServiceFailure", "No."), 1);
    python(
        &sandbox,
        "refused('ServiceFailure', iam.list_roles); iam.list_roles(); refused('ExpiredToken', iam.list_roles)",
    );
}

#[test]
fn a_hook_drops_a_call_before_or_after_its_effect() {
    for (drop_at, made) in [(Moment::Before, 0), (Moment::After, 1)] {
        let sandbox = Sandbox::start();
        sandbox.set_hook(
            move |call, moment| if call.changes() && moment == drop_at { Verdict::Drop } else { Verdict::Proceed },
        );
        python(&sandbox, "try: ec2.create_vpc(CidrBlock='10.0.0.0/16')\nexcept Exception: pass");
        sandbox.wait_until_idle();
        let [call] = &sandbox.calls()[..] else { panic!("one call was made") };
        assert_eq!((call.error.as_deref(), call.params["CidrBlock"].as_str()), (Some("Dropped"), Some("10.0.0.0/16")));
        assert_eq!(sandbox.leftovers().len(), made);
    }
}

#[test]
fn the_reader_cannot_change_anything() {
    let sandbox = Sandbox::start();
    let code = "from aws import *; ec2.describe_vpcs(); refused('UnauthorizedOperation', ec2.create_internet_gateway)";
    succeed(sandbox.command("python").envs(sandbox.env_as(Identity::ReadOnly)).args(["-c", code]));
    assert_eq!(sandbox.leftovers(), []);
}

#[test]
fn one_conditional_write_wins_unless_conditions_are_ignored() {
    for (ignore_s3_conditions, winners) in [(false, "1"), (true, "8")] {
        let sandbox = Sandbox::start();
        sandbox.set_faults(Faults { ignore_s3_conditions, ..Faults::default() });
        succeed(sandbox.command("python").args(["storage.py", winners]));
        let mut actions: Vec<_> = sandbox.calls().iter().map(|call| call.action).collect();
        actions.dedup();
        let expected = "GetCallerIdentity CreateBucket PutBucketTagging PutObject HeadObject PutObject ListObjectsV2";
        assert_eq!(actions[..7].join(" "), expected);
        assert_eq!(sandbox.leftovers()[0].tags["a"], "b");
    }
}

fn run() -> Command {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../localstack/run"));
    command.env("EKSCTL_SANDBOX_BIN", env!("CARGO_BIN_EXE_eksctl-sandbox")).env("AWS_PROFILE", "production");
    command
}

#[test]
fn run_logs_calls_serves_as_a_proxy_and_passes_the_exit_code_on() {
    let log = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("calls-{}.jsonl", std::process::id()));
    // With a proxy set, the client never looks the host up.
    let code = "import boto3, botocore.config, os\n\
                proxy = botocore.config.Config(proxies={'http': os.environ['AWS_ENDPOINT_URL']})\n\
                secrets = boto3.client('secretsmanager', endpoint_url='http://aws.invalid', config=proxy)\n\
                secrets.create_secret(Name='a', SecretString='hush')\n\
                exit(7)";
    let status = run().arg("--log").arg(&log).args(["--", "python", "-c", code]).status().unwrap();
    assert_eq!(status.code(), Some(7));
    let line: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(&log).unwrap()).unwrap();
    std::fs::remove_file(log).unwrap();
    assert_eq!(
        (&line["service"], &line["action"], &line["status"]),
        (&"secretsmanager".into(), &"CreateSecret".into(), &200.into())
    );
    assert_eq!(line["params"]["SecretString"], "***");
}

#[test]
fn nothing_outlives_a_killed_run() {
    let mut command = run();
    command.args(["--", "sh", "-c", "echo up >&2; sleep 60; echo survived >&2"]).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut errors = BufReader::new(child.stderr.take().unwrap());
    assert!(errors.by_ref().lines().any(|line| line.unwrap() == "up"));
    child.kill().unwrap();
    child.wait().unwrap();
    // The command and the emulator's supervisor hold this pipe open for as long as they live.
    assert_eq!(errors.read_to_end(&mut Vec::new()).unwrap(), 0);
}

//! Grants, users, roles and groups: what the lifecycle cannot show.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use eksctl_rs::{Action, Goal};
use eksctl_sandbox::{AwsError, Emulator, EmulatorKind, Faults, Identity, Moment, Verdict};

use crate::databases::small;
use crate::support::{Lab, Ran, shared};

const USER: &str = "iam: {users: [{name: ci, awsName: ci}]}";
const KEYS: &str =
    "print(*(k['AccessKeyId'] for k in boto3.client('iam').list_access_keys(UserName='ci')['AccessKeyMetadata']))";

/// Runs Python that imports `evaluate`, in the environment that has moto.
#[track_caller]
pub fn evaluate(lab: &Lab, code: &str) {
    if Emulator::shared().kind() != EmulatorKind::Moto {
        return eprintln!("skipped: the policies are judged by moto");
    }
    lab.write("evaluate.py", include_str!("grants/evaluate.py"));
    let python = concat!(env!("CARGO_MANIFEST_DIR"), "/localstack/.tools/moto/bin/python");
    Ran::of(lab.program(python).args(["-B", "-c", code])).success();
}

/// Holds the account's policies against AWS's list of actions, and returns how many they name.
#[track_caller]
pub fn published_actions(lab: &Lab) -> usize {
    lab.python(include_str!("identity/check_actions.py")).parse().unwrap()
}

/// The id and the secret half of the key in the user's secret.
pub fn stored_key(lab: &Lab) -> [String; 2] {
    let text =
        lab.python("print(boto3.client('secretsmanager').get_secret_value(SecretId='shop/users/ci')['SecretString'])");
    let value: serde_json::Value = serde_json::from_str(&text).unwrap();
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|field| value[field].as_str().unwrap().to_owned())
}

#[test]
fn each_form_allows_what_it_says_and_no_more() {
    let (lab, yaml) = (Lab::new(), small(include_str!("grants/forms.yaml")));
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    evaluate(&lab, include_str!("grants/forms.py"));
    assert!(published_actions(&lab) > 45);
}

#[test]
fn the_shared_data_file_gives_its_worker_what_it_asks_for() {
    let (Some(base), Some(data)) = (shared("configs/cluster.yaml"), shared("configs/data.yaml")) else { return };
    let (lab, yaml) = (Lab::new(), [base, data].map(|path| std::fs::read_to_string(path).unwrap()).join("\n---\n"));
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    evaluate(
        &lab,
        "from evaluate import *
[name] = [role['RoleName'] for role in iam.list_roles()['Roles'] if 'worker' in role['RoleName']]
[bucket] = boto3.client('s3').list_buckets()['Buckets']
Role(name).may('s3:PutObject', f'arn:aws:s3:::{bucket[\"Name\"]}/a').may_not('sqs:SendMessage', '*')",
    );
}

#[test]
fn a_pod_identity_waits_for_no_database() {
    let lab = Lab::new();
    let yaml = small(
        "databases: [{name: main, engine: postgres, instanceClass: db.t4g.medium, iamAuthentication: true}]
iam:
  podIdentityAssociations:
    - namespace: shop
      serviceAccountName: api
      grants: [{database: main, access: admin}, {database: main, access: connect, user: app}]",
    );
    lab.sandbox.fail("CreateDBInstance", AwsError::new("InstanceQuotaExceeded", "No more."), 1);
    assert!(!lab.try_run(&yaml, Goal::Apply, &[]).unwrap().1.is_complete());
    let left = lab.apply(&yaml).changes;
    let left: Vec<_> = left.iter().map(|change| change.address.as_str().rsplit("api.role.").next().unwrap()).collect();
    assert_eq!(
        left,
        ["databases.main", "managedPolicies.database-logins", "managedPolicies.database-logins.attachment"]
    );
}

#[test]
fn grants_past_the_size_of_one_policy_are_split_and_past_all_are_refused() {
    let config = |count: usize| {
        let grants: Vec<_> =
            (0..count).map(|n| format!("{{secretPrefix: {}{n}/, access: read}}", "x".repeat(300))).collect();
        let pod = "namespace: a, serviceAccountName: b, roleName: many";
        small(&format!("iam: {{podIdentityAssociations: [{{{pod}, grants: [{}]}}]}}", grants.join(", ")))
    };
    let lab = Lab::new();
    assert!(lab.refusal(&config(400)).contains("attached policies, and IAM allows 20"));
    lab.apply(&config(40));
    evaluate(
        &lab,
        "import os
from evaluate import *
assert len(documents('many')) == 3
role, start = Role('many'), f'arn:aws:secretsmanager:us-west-2:{os.environ[\"ACCOUNT\"]}:secret:' + 'x' * 300
for n in range(40): role.may('secretsmanager:GetSecretValue', f'{start}{n}/a')
role.may_not('secretsmanager:GetSecretValue', f'{start}40/a')",
    );
    let more = lab.plan(&config(41)).changes;
    assert!(more.len() == 1 && more[0].address.as_str().ends_with("grants-3"), "{more:#?}");
}

#[test]
fn mistakes_in_grants_and_trust_are_named() {
    let lab = Lab::new();
    let stores = "buckets: [{name: files}]\ndatabases: [{name: main, engine: postgres, instanceClass: db.t4g.medium}]";
    let grant = |text: &str| format!("{stores}\niam: {{users: [{{name: ci, grants: [{{{text}}}]}}]}}");
    let subject = |text: &str| {
        format!("iam: {{roles: [{{name: a, trust: {{oidc: {{issuer: 'https://a.test', subjects: [{text}]}}}}}}]}}")
    };
    for (yaml, expected) in [
        (grant("bucket: filez, access: read"), "did you mean `files`"),
        (grant("bucket: files, access: consume"), "use `read` or `write`"),
        (grant("bucket: files, queue: jobs, access: read"), "together with `bucket`"),
        (grant("access: read"), "is missing"),
        (grant("bucket: files, access: read, prefix: 'a*'"), "not a valid `prefix`"),
        (grant("secretPrefix: '*', access: read"), "not a valid `secretPrefix`"),
        (grant("database: main, access: connect, user: app"), "iamAuthentication"),
        (grant("database: main, access: admin, user: app"), "without `access: connect`"),
        (subject("'*'"), "other customers"),
        (subject("'repo:acme*'"), "other customers"),
        (subject(""), "`subjects` is missing"),
        ("iam: {users: [{name: ci, clusterAccess: [{access: edit}]}]}".to_owned(), "`allNamespaces` is missing"),
        ("iam: {users: [{name: ci, path: robots}]}".to_owned(), "does not accept the path"),
        ("iam: {groups: [{name: Nobody, kubernetesGroups: [a]}]}".to_owned(), "IAM has no group Nobody"),
    ] {
        let refusal = lab.refusal(&small(&yaml));
        assert!(refusal.contains(expected), "{yaml}: {refusal}");
    }
    lab.python("boto3.client('iam').create_open_id_connect_provider(Url='https://a.test', ClientIDList=['theirs'])");
    assert!(lab.refusal(&small(&subject("me"))).contains("does not accept the audience sts.amazonaws.com"));
}

#[test]
fn an_access_key_shows_nowhere_but_in_its_secret() {
    let mut lab = Lab::new();
    lab.write("cluster.yaml", &small(USER));
    let runs = ["apply --yes", "plan --out saved.plan", "output", "state show iam.users.ci.accessKey"];
    let said = runs.map(|run| lab.cli(&format!("{run} -f cluster.yaml -vvv")).success());
    let [id, secret] = stored_key(&lab);
    assert!(said[2].stdout.contains(&id) && !format!("{said:?}").contains(&secret));
    assert_eq!(Ran::of(lab.program("grep").args(["-rF", "--", &secret, "."])).code, 1);

    lab.sandbox.clear_calls();
    lab.act_as(Identity::ReadOnly);
    lab.assert_empty_plan(&small(USER));
    assert!(lab.sandbox.calls().iter().all(|call| call.action != "GetSecretValue"));
}

#[test]
fn a_key_whose_secret_half_was_lost_is_made_again_and_a_strangers_stays() {
    let (lab, yaml) = (Lab::new(), small(USER));
    lab.write("cluster.yaml", &yaml);
    lab.apply(&yaml);
    let theirs = lab.python(&format!(
        "iam = boto3.client('iam')
iam.delete_access_key(UserName='ci', AccessKeyId='{}')
print(iam.create_access_key(UserName='ci')['AccessKey']['AccessKeyId'])",
        stored_key(&lab)[0]
    ));
    assert!(lab.kill_after("apply --yes -f cluster.yaml", "CreateAccessKey"));
    let lost = lab.python(KEYS).replace(&theirs, "").trim().to_owned();
    lab.cli("apply --yes -f cluster.yaml").success();
    let [id, _] = stored_key(&lab);
    assert!(!lost.is_empty() && id != lost);
    assert_eq!(lab.python(KEYS), format!("{theirs} {id}"));
    lab.assert_empty_plan(&yaml);
}

#[test]
fn a_lost_answer_leaves_one_key_though_iam_lags() {
    let (lab, dropped, lag) = (Lab::new(), AtomicBool::new(false), Duration::from_millis(150));
    lab.sandbox.set_faults(Faults { read_lag: lag, iam_lag: lag, ..Faults::default() });
    lab.sandbox.set_hook(move |call, moment| {
        let is_made = call.action == "CreateAccessKey" && moment == Moment::After && call.error.is_none();
        if is_made && !dropped.swap(true, Ordering::Relaxed) { Verdict::Drop } else { Verdict::Proceed }
    });
    lab.apply(&small("iam: {users: [{name: ci, awsName: ci, clusterAccess: [{access: view, namespaces: [web]}]}]}"));
    assert_eq!(lab.sandbox.calls().iter().filter(|call| call.action == "CreateAccessKey").count(), 2);
    assert_eq!(lab.python(KEYS), stored_key(&lab)[0]);
}

#[test]
fn a_secret_that_no_longer_holds_the_key_gets_a_new_one() {
    let (lab, yaml) = (Lab::new(), small(USER));
    lab.apply(&yaml);
    let [first, _] = stored_key(&lab);
    lab.python("boto3.client('secretsmanager').put_secret_value(SecretId='shop/users/ci', SecretString='oops')");
    assert_eq!(lab.apply(&yaml).changes.iter().map(|change| change.action).collect::<Vec<_>>(), [Action::Replace]);
    let [second, _] = stored_key(&lab);
    assert!(second != first && lab.python(KEYS) == second);

    // The secret comes back from its recovery window with a key that no longer exists.
    lab.run(&yaml, Goal::Destroy { delete_data: false }, &[]);
    lab.apply(&yaml);
    assert!(lab.python(KEYS) == stored_key(&lab)[0] && lab.python(KEYS) != second);
}

#[test]
fn access_follows_the_members_of_groups() {
    let lab = Lab::new();
    lab.python(
        "iam = boto3.client('iam')
for user in 'alice', 'bob': iam.create_user(UserName=user)
for group in 'Web', 'Jobs':
    iam.create_group(GroupName=group)
    iam.add_user_to_group(GroupName=group, UserName='alice')",
    );
    let yaml = small(
        "iam:
  groups:
    - {name: Web, clusterAccess: [{access: edit, namespaces: [web]}]}
    - {name: Jobs, clusterAccess: [{access: edit, namespaces: [jobs]}], kubernetesGroups: [batch]}",
    );
    let members = || {
        lab.python(
            "eks = boto3.client('eks')
for arn in sorted(eks.list_access_entries(clusterName='shop')['accessEntries']):
    policies = eks.list_associated_access_policies(clusterName='shop', principalArn=arn)['associatedAccessPolicies']
    groups = eks.describe_access_entry(clusterName='shop', principalArn=arn)['accessEntry']['kubernetesGroups']
    for policy in policies:
        if 'Edit' in policy['policyArn']: print(arn.split('/')[-1], *policy['accessScope']['namespaces'], *groups)",
        )
    };
    lab.apply(&yaml);
    assert_eq!(members(), "alice jobs web batch");
    lab.python(
        "iam = boto3.client('iam')
iam.add_user_to_group(GroupName='Web', UserName='bob')
for group in 'Web', 'Jobs': iam.remove_user_from_group(GroupName=group, UserName='alice')",
    );
    lab.apply(&yaml);
    assert_eq!(members(), "bob web");
}

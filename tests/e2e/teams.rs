//! State in S3, and state that is lost.

use std::time::Duration;

use eksctl_rs::engine::state::{self, Holder, Identity, Session, Store};
use eksctl_rs::{Goal, S3Store, StateLocation};
use eksctl_sandbox::{AwsError, Faults, Moment, Verdict};

use crate::support::{Lab, cluster};

const SMALL: &str = "availabilityZones: [us-west-2a, us-west-2b]\nvpc: {nat: {gateway: Disable}}\naddonsConfig: {disableDefaultAddons: true}";

/// A lab whose library keeps state in a new bucket, and that bucket's name.
fn team() -> (Lab, String) {
    let mut lab = Lab::new();
    let bucket = format!("state-{}", lab.sandbox.account());
    lab.block_on(async { lab.connection.aws("us-west-2").await.create_state_bucket(&bucket).await }).unwrap();
    lab.connection.settings.state = Some(StateLocation::S3 { bucket: bucket.clone(), prefix: "teams/a".to_owned() });
    lab.write("cluster.yaml", &cluster(&format!("{SMALL}\nstate: {{location: 's3://{bucket}/teams/a'}}")));
    (lab, bucket)
}

fn store(lab: &Lab, bucket: &str) -> S3Store {
    S3Store::new(&lab.block_on(lab.connection.aws("us-west-2")), bucket, "", "s").lease(Duration::from_secs(1))
}

fn created(lab: &Lab, action: &str) -> usize {
    lab.sandbox.calls().iter().filter(|call| call.action == action && call.error.is_none()).count()
}

#[test]
fn a_bucket_that_was_cut_short_is_finished_and_any_other_is_left_alone() {
    let lab = Lab::new();
    let [ours, theirs] = ["ours", "theirs"].map(|name| format!("{name}-{}", lab.sandbox.account()));
    let create =
        |bucket: &str| lab.block_on(async { lab.connection.aws("us-west-2").await.create_state_bucket(bucket).await });
    lab.sandbox.set_hook(|call, moment| match (call.action, moment) {
        ("PutBucketVersioning", Moment::Before) => Verdict::Fail(AwsError::new("AccessDenied", "Access Denied")),
        _ => Verdict::Proceed,
    });
    create(&ours).unwrap_err();
    lab.sandbox.clear_hook();
    lab.python(&format!(
        "boto3.client('s3').create_bucket(Bucket='{theirs}', CreateBucketConfiguration={{'LocationConstraint': 'us-west-2'}})"
    ));
    for bucket in [&ours, &ours, &theirs] {
        create(bucket).unwrap();
    }
    let versioning = lab.python(&format!(
        "print(*(boto3.client('s3').get_bucket_versioning(Bucket=b).get('Status') for b in ['{ours}', '{theirs}']))"
    ));
    assert_eq!((versioning.as_str(), created(&lab, "PutBucketPolicy")), ("Enabled None", 1));
}

#[test]
fn the_bucket_is_private_and_versioned_and_a_plan_needs_only_to_read() {
    let ((mut lab, bucket), yaml) = (team(), cluster(SMALL));
    lab.apply(&yaml);
    let seen = lab.python(&format!(
        "s3, b = boto3.client('s3'), '{bucket}'
state = json.load(s3.get_object(Bucket=b, Key='teams/a/shop.us-west-2.json')['Body'])
print(s3.get_bucket_versioning(Bucket=b)['Status'], state['formatVersion'],
      all(s3.get_public_access_block(Bucket=b)['PublicAccessBlockConfiguration'].values()),
      s3.list_objects_v2(Bucket=b, Prefix='teams/a/shop.us-west-2.log/')['KeyCount'])"
    ));
    assert_eq!(seen, "Enabled 1 True 1");

    let held = lab.block_on(lab.stack(&yaml).unwrap().lock()).unwrap();
    lab.act_as(eksctl_sandbox::Identity::ReadOnly);
    lab.sandbox.clear_calls();
    lab.assert_empty_plan(&yaml);
    assert!(lab.sandbox.calls().iter().all(|call| call.error.is_none()));
    lab.block_on(held.close()).unwrap();
}

#[test]
fn eight_applies_started_together_make_one_stack() {
    let (lab, _) = team();
    let run = || lab.cli("apply -f cluster.yaml --yes --lock-timeout 5m").success();
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(run)));
    assert_eq!(["CreateVpc", "CreateCluster", "CreateRole"].map(|action| created(&lab, action)), [1, 1, 1]);
    lab.cli("plan -f cluster.yaml --detailed-exitcode").success();
}

#[test]
fn a_killed_holders_lease_is_taken_over_with_no_manual_step() {
    let (lab, _) = team();
    assert!(lab.kill_after("apply -f cluster.yaml --yes", "CreateCluster"));
    lab.cli("apply -f cluster.yaml --yes").success();
    lab.cli("plan -f cluster.yaml --detailed-exitcode").success();
    assert_eq!(["CreateVpc", "CreateCluster"].map(|action| created(&lab, action)), [1, 1]);
}

#[test]
fn a_live_holder_is_named_and_one_that_lost_its_lease_cannot_write() {
    let (lab, bucket) = team();
    let (store, identity) = (store(&lab, &bucket), Identity::new("s", "us-west-2", "1"));
    lab.block_on(async {
        let open = |who| {
            let (store, identity) = (&store, identity.clone());
            async move { Session::open(store, identity, &Holder::new(who), Duration::ZERO).await }
        };
        let mut ada = store.lock(&Holder::new("ada")).await.unwrap();
        assert!(open("bo").await.err().unwrap().to_string().contains("locked by ada"));
        assert_eq!(store.unlock().await.unwrap().unwrap().who, "ada");

        // Whole runs come and go, and tidy the log, before the first holder wakes.
        for _ in 0..2 {
            let mut session = open("bo").await.unwrap();
            session.save(session.state().clone()).await.unwrap();
            session.close().await.unwrap();
        }
        assert!(ada.append(b"{\"serial\":3,\"edits\":[]}\n".to_vec()).await.is_err());
        assert!(ada.checkpoint(9, b"{}".to_vec()).await.is_err());
        assert_eq!(state::load(&store).await.unwrap().unwrap().serial, 2);
    });
}

#[test]
fn a_store_that_ignores_conditions_is_refused() {
    let (lab, _) = team();
    lab.sandbox.set_faults(Faults { ignore_s3_conditions: true, ..Faults::default() });
    let error = lab.try_run(&cluster(SMALL), Goal::Apply, &[]).unwrap_err();
    assert!(error.to_string().contains("ignores conditional writes"), "{error}");
    assert_eq!(created(&lab, "CreateVpc"), 0);
}

#[test]
fn state_in_s3_rides_out_faults() {
    let ((lab, _), yaml) = (team(), cluster(SMALL));
    let before = lab.inventory();
    lab.sandbox.set_faults(Faults::random(3, 0.15));
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), before);
}

#[test]
fn a_missing_bucket_is_an_error_and_not_an_empty_state() {
    let mut lab = Lab::new();
    lab.connection.settings.state = Some("s3://no-such-bucket/x".parse().unwrap());
    assert!(lab.refusal(&cluster(SMALL)).contains("NoSuchBucket"));
}

#[test]
fn lost_state_stops_an_apply_and_is_recovered_without_a_namesake_from_another_region() {
    let (lab, yaml) = (Lab::new(), cluster("vpc: {nat: {gateway: Disable}}\niam: {withOIDC: true}"));
    lab.apply(&format!("{yaml}---\nmetadata: {{region: eu-west-1}}"));
    let elsewhere = lab.inventory();
    lab.write("cluster.yaml", &yaml);
    lab.cli("apply -f cluster.yaml --yes").success();
    std::fs::remove_dir_all(lab.folder.path().join("state")).unwrap();

    let refused = lab.cli("apply -f cluster.yaml --yes");
    assert!(refused.code == 1 && refused.stderr.contains("state recover"), "{refused:?}");
    lab.cli("state recover -f cluster.yaml --yes").success();
    lab.cli("plan -f cluster.yaml --detailed-exitcode").success();
    lab.cli("destroy -f cluster.yaml --yes").success();
    assert_eq!(lab.inventory(), elsewhere);
}

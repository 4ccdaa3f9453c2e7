//! Keys, buckets, queues, registries and zones: what is kept, what is refused, and whose they are.

use std::time::Duration;

use eksctl_rs::{Error, Goal};
use eksctl_sandbox::{Emulator, EmulatorKind, Options, Timing};

use crate::support::{Lab, cluster};

const KEEPING: Goal = Goal::Destroy { delete_data: false };

const STORES: &str = "
keys: [{name: data}]
buckets: [{name: full, awsName: 'full-${{ env.ACCOUNT }}', key: data}, {name: idle}]
queues: [{name: full, awsName: full, deadLetter: {}}, {name: idle}]
registries: [{name: full}, {name: idle}]
dnsZones:
  - {name: full, domain: full.internal, private: true, records: [{name: api, type: A, values: [10.0.0.1]}]}
  - {name: idle, domain: idle.example.com, records: [{name: www, type: A, values: [192.0.2.1]}]}
";

/// The bucket is left with only an old version and a delete marker, and the queue with a message that is being worked on.
const FILL: &str = "
import os
s3, sqs, route53 = (boto3.client(name) for name in ('s3', 'sqs', 'route53'))
s3.put_object(Bucket='full-' + os.environ['ACCOUNT'], Key='a', Body=b'kept')
s3.delete_object(Bucket='full-' + os.environ['ACCOUNT'], Key='a')
url = sqs.get_queue_url(QueueName='full')['QueueUrl']
sqs.send_message(QueueUrl=url, MessageBody='kept')
sqs.receive_message(QueueUrl=url, VisibilityTimeout=3600)
manifest = {'schemaVersion': 2, 'mediaType': 'application/vnd.oci.image.manifest.v1+json', 'layers': []}
boto3.client('ecr').put_image(repositoryName='shop/full', imageManifest=json.dumps(manifest), imageTag='1')
zone = route53.list_hosted_zones_by_name(DNSName='full.internal')['HostedZones'][0]['Id']
record = {'Name': 'theirs.full.internal', 'Type': 'A', 'TTL': 60, 'ResourceRecords': [{'Value': '10.0.0.2'}]}
route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={'Changes': [{'Action': 'CREATE', 'ResourceRecordSet': record}]})
";

/// The sandbox has neither registries nor the tags of zones on LocalStack.
fn has_every_store() -> bool {
    Emulator::shared().kind() != EmulatorKind::LocalStack
}

/// A lab whose stores named `full` hold something.
fn filled() -> Option<(Lab, String)> {
    has_every_store().then(|| {
        let (lab, yaml) = (Lab::new(), cluster(STORES));
        lab.apply(&yaml);
        lab.python(FILL);
        (lab, yaml)
    })
}

fn kinds(lab: &Lab) -> Vec<String> {
    lab.sandbox.leftovers().into_iter().map(|leftover| leftover.kind).collect()
}

#[test]
fn destroy_keeps_what_holds_data_and_the_next_apply_takes_it_up() {
    let Some((lab, yaml)) = filled() else { return };
    let plan = lab.run(&yaml, KEEPING, &[]);
    let mut kept: Vec<_> = plan.kept.iter().map(|notice| notice.address.as_str()).collect();
    kept.sort_unstable();
    let expected = "buckets.full buckets.full.policy dnsZones.full dnsZones.full.records.api.full.internal/A \
        keys.data keys.data.alias queues.full queues.full.deadLetter registries.full";
    assert_eq!(kept.join(" "), expected);
    let left =
        "ecr:repository kms:alias kms:key route53:record route53:record route53:zone s3:bucket sqs:queue sqs:queue";
    assert_eq!(kinds(&lab).join(" "), left, "the VPC goes even though a private zone stays");

    let again = lab.apply(&yaml);
    let touched = again.changes.iter().filter(|change| kept.contains(&change.address.as_str()));
    assert_eq!(touched.map(|change| change.address.as_str()).collect::<Vec<_>>(), ["dnsZones.full"]);
    lab.assert_empty_plan(&yaml);
    lab.python(
        "import os
s3, route53 = boto3.client('s3'), boto3.client('route53')
(version,) = s3.list_object_versions(Bucket='full-' + os.environ['ACCOUNT'])['Versions']
vpc = boto3.client('eks').describe_cluster(name='shop')['cluster']['resourcesVpcConfig']['vpcId']
zone = route53.list_hosted_zones_by_name(DNSName='full.internal')['HostedZones'][0]['Id']
assert [found['VPCId'] for found in route53.get_hosted_zone(Id=zone)['VPCs']] == [vpc]",
    );

    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), [""; 0]);
}

#[test]
fn an_apply_deletes_data_only_when_each_store_is_named() {
    let Some((lab, _)) = filled() else { return };
    let sections = ["buckets", "dnsZones", "keys", "queues", "registries"];
    lab.sandbox.clear_calls();
    for withheld in sections {
        let allowed: Vec<_> = sections.into_iter().filter(|section| *section != withheld).collect();
        let error = lab.try_run(&cluster(""), Goal::Apply, &allowed).unwrap_err();
        assert!(matches!(error, Error::Engine(_)) && error.to_string().contains(withheld), "{error}");
    }
    assert!(!lab.sandbox.calls().iter().any(|call| call.changes()));

    lab.run(&cluster(""), Goal::Apply, &sections);
    let stores = ["ecr:", "kms:", "route53:", "s3:", "sqs:"];
    assert_eq!(kinds(&lab).iter().find(|kind| stores.iter().any(|store| kind.starts_with(store))), None);
}

#[test]
fn what_others_made_is_never_taken_over() {
    if !has_every_store() {
        return;
    }
    let (lab, stranger) = (Lab::new(), Lab::new());
    let make_bucket = "import os
boto3.client('s3').create_bucket(Bucket='taken-' + os.environ['ACCOUNT'], CreateBucketConfiguration={'LocationConstraint': 'us-west-2'})";
    stranger.python(make_bucket);
    lab.python(make_bucket);
    lab.python(
        "boto3.client('sqs').create_queue(QueueName='taken')
route53 = boto3.client('route53')
zone = route53.create_hosted_zone(Name='example.com', CallerReference='theirs')['HostedZone']['Id']
record = {'Name': 'www.example.com', 'Type': 'A', 'TTL': 60, 'ResourceRecords': [{'Value': '192.0.2.1'}]}
route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={'Changes': [{'Action': 'CREATE', 'ResourceRecordSet': record}]})",
    );
    let record = "{name: a, domain: example.com, existing: true, records: [{name: www, type: A, values: [192.0.2.2]}]}";
    let no_key = "arn:aws:kms:us-west-2:${{ env.ACCOUNT }}:key/11111111-2222-3333-4444-555555555555";
    let cases = [
        ("buckets: [{name: a, awsName: 'taken-${{ env.ACCOUNT }}'}]".to_owned(), "buckets.a"),
        (format!("buckets: [{{name: a, awsName: taken-{}}}]", stranger.sandbox.account()), "of another account"),
        ("queues: [{name: a, awsName: taken}]".to_owned(), "queues.a"),
        (format!("dnsZones: [{record}]"), "dnsZones.a.records.www.example.com/A"),
        (
            "dnsZones: [{name: a, domain: example.org, existing: true}]".to_owned(),
            "no such public zone for example.org",
        ),
        (format!("buckets: [{{name: a, key: '{no_key}'}}]"), "there is no such key"),
        ("existingCluster: true\nmetadata: {version: ''}".to_owned(), "has no cluster shop in us-west-2"),
        ("outputs: {endpoint: mine}".to_owned(), "`endpoint` is a built-in output"),
    ];
    for (sections, expected) in cases {
        let refusal = lab.refusal(&cluster(&sections));
        assert!(refusal.contains(expected), "{sections}: {refusal}");
    }
}

#[test]
fn a_stack_cannot_call_its_own_cluster_or_zone_an_existing_one() {
    if !has_every_store() {
        return;
    }
    let lab = Lab::new();
    lab.python("boto3.client('route53').create_hosted_zone(Name='example.org', CallerReference='theirs')");
    let zones = "dnsZones: [{name: a, domain: example.com}, {name: b, domain: example.org, existing: true}]";
    let plan = lab.apply(&cluster(zones));
    assert!(plan.changes.iter().all(|change| change.address.as_str() != "dnsZones.b"), "a look-up is no change");
    for sections in
        ["existingCluster: true\nmetadata: {version: ''}", "dnsZones: [{name: a, domain: example.com, existing: true}]"]
    {
        let refusal = lab.refusal(&cluster(sections));
        assert!(refusal.contains("was made by this stack"), "{refusal}");
    }
}

#[test]
fn outputs_hold_references_and_a_renamed_store_keeps_its_name() {
    let file = |name: &str, renamed: &str| {
        let output = format!("'s3://${{{{ buckets.{name}.name }}}}/$HOME'");
        cluster(&format!(
            "buckets: [{{name: {name}}}]\nqueues: [{{name: {name}}}]\noutputs: {{at: {output}}}\n{renamed}"
        ))
    };
    let lab = Lab::new();
    let (_, report) = lab.try_run(&file("Old_Name", ""), Goal::Apply, &[]).unwrap();
    let bucket = lab.python("print(boto3.client('s3').list_buckets()['Buckets'][0]['Name'])");
    assert!(bucket.starts_with("shop-old-name-"), "{bucket}");
    assert_eq!(report.outputs["at"], format!("s3://{bucket}/$HOME"));

    let renamed = "renamed: [{from: buckets.Old_Name, to: buckets.new}, {from: queues.Old_Name, to: queues.new}]";
    let (_, after) = lab.try_run(&file("new", renamed), Goal::Apply, &[]).unwrap();
    assert_eq!((after.is_complete(), &after.outputs["at"]), (true, &report.outputs["at"]));

    let other_account = Lab::new().plan(&file("Old_Name", ""));
    assert!(!serde_json::to_string(&other_account).unwrap().contains(&bucket));
}

#[test]
fn a_queue_waits_for_its_name_after_it_was_deleted() {
    let timing = Timing::instant().with("DeleteQueue", Duration::from_secs(3));
    let (lab, yaml) = (Lab::with(Options { timing, ..Options::default() }), cluster("queues: [{name: jobs}]"));
    lab.apply(&yaml);
    lab.python("sqs = boto3.client('sqs')\nsqs.delete_queue(QueueUrl=sqs.list_queues()['QueueUrls'][0])");
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
}

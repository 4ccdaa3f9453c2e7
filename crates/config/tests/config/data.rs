//! Stores, zones, references and existing clusters.

use eksctl_config::{Loaded, Options, Piece, pieces};

use crate::{invalid, load_with, only, position, valid};

const MISTAKES: &str = "
outputs: {a: '${{ buckets.x.name }}'} => outputs.a => `buckets` has no `x`
outputs: {a: '${{ bucket.x.name }}'} => outputs.a => `bucket` has no items
outputs: {a: '${{ buckets }}'} => outputs.a => is not a reference
buckets: [{name: x}]; outputs: {a: '${{ buckets.x.url }}'} => outputs.a => `buckets` have no `url`
queues: [{name: x}]; outputs: {a: '${{ queues.x.deadLetterURL }}'} => outputs.a => has no `deadLetter`
caches: [{name: x, engine: valkey, nodeType: cache.t4g.small, auth: false}]; outputs: {a: '${{ caches.x.secretARN }}'} => outputs.a => has `auth: false`
caches: [{name: x, engine: valkey, nodeType: cache.t4g.small, tls: False}]; outputs: {a: '${{ caches.x.secretARN }}'} => outputs.a => has `tls: false`
outputs: {a: '${{ secrets.x.value }}'} => outputs.a => is a secret value
buckets: [{name: x, tags: {a: '${{ databases.x.appPassword }}'}}] => buckets[0].tags.a => is a secret value
buckets: [{name: x, awsName: '${{ buckets.x.name }}'}] => buckets[0].awsName => cannot be used in this field
buckets: [{name: x}]; outputs: {'${{ buckets.x.name }}': a} => outputs.${{ buckets.x.name }} => cannot be used in this field
buckets: [{name: x, key: data}] => buckets[0].key => `keys` has no `data`
buckets: [{name: x, key: 'arn:aws:kms:us-west-2:111122223333:alias/a'}] => buckets[0].key => not a valid key
buckets: [{name: x}, {name: x}] => buckets[1].name => duplicate name
buckets: [{name: x, awsName: My_Bucket}] => buckets[0].awsName => does not take the name
buckets: [{name: x, awsName: 192.0.2.1}] => buckets[0].awsName => does not take the name
buckets: [{name: x, lifecycle: [{name: a}]}] => buckets[0].lifecycle[0] => is missing
buckets: [{name: x, lifecycle: [{name: a, transitions: [{afterDays: 7, storageClass: STANDARD_IA}]}]}] => buckets[0].lifecycle[0].transitions[0].afterDays => only after 30 days
buckets: [{name: x, policyStatements: [{Effect: Allow, Principal: '*', Action: 's3:*'}]}] => buckets[0].policyStatements[0].Principal => public
queues: [{name: x, policyStatements: [{Effect: Allow, Action: 'sqs:*'}]}] => queues[0].policyStatements[0] => `Principal`
queues: [{name: x, awsName: a.fifo}] => queues[0].awsName => does not take the name
queues: [{name: x, contentBasedDeduplication: true}] => queues[0].contentBasedDeduplication => without `fifo: true`
registries: [{name: x, awsName: a//b}] => registries[0].awsName => does not take the name
keys: [{name: x, awsName: aws/s3}] => keys[0].awsName => does not take the name
dnsZones: [{name: a, domain: 'a b.com'}] => dnsZones[0].domain => not a valid domain
dnsZones: [{name: a, domain: a.com, parent: b}] => dnsZones[0].parent => no zone of this name
dnsZones: [{name: a, domain: ba.com, parent: b}, {name: b, domain: a.com}] => dnsZones[0].parent => is not below
dnsZones: [{name: a, domain: a.com, id: Z1}] => dnsZones[0].id => without `existing: true`
dnsZones: [{name: a, domain: a.com, records: [{name: b.org., type: TXT, values: [x]}]}] => dnsZones[0].records[0].name => is not a name in
dnsZones: [{name: a, domain: a.com, records: [{name: '@', type: CNAME, values: [x]}]}] => dnsZones[0].records[0].type => domain itself
dnsZones: [{name: a, domain: a.com, records: [{name: w, type: A, values: [x]}]}] => dnsZones[0].records[0].values[0] => does not fit
dnsZones: [{name: a, domain: a.com, records: [{name: w, type: TXT, values: [x]}, {name: W.a.com, type: TXT, values: [y]}]}] => dnsZones[0].records[1].name => duplicate record
dnsZones: [{name: a, domain: a.com, records: [{name: w, type: CNAME, values: [x]}, {name: w, type: TXT, values: [y]}]}] => dnsZones[0].records[1].type => can have no other
existingCluster: true; vpc: {nat: {gateway: Single}} => vpc.nat => with `existingCluster: true`
existingCluster: true; deletionProtection: false => deletionProtection => with `existingCluster: true`
";

#[test]
fn each_mistake_is_blamed_on_its_field() {
    crate::rules::check_mistakes(MISTAKES);
}

#[test]
fn a_cycle_shows_its_path() {
    let body = "\
keys:
  - name: data
    policyStatements: [{Effect: Allow, Principal: '*', Action: '*', Condition: {A: {b: '${{ queues.jobs.arn }}'}}}]
queues:
  - {name: jobs, key: data}";
    let error = only(invalid(body));
    assert_eq!(error.message, "these references form a cycle: `keys.data` -> `queues.jobs` -> `keys.data`");
    assert_eq!(position(&error), "cluster.yaml:8:23");
}

#[test]
fn a_bucket_policy_may_name_its_own_bucket() {
    let statement = "{Effect: Deny, Principal: '*', Action: '*', Resource: '${{buckets.a.arn}}/${aws:userid}'}";
    let config = valid(&format!("buckets: [{{name: a, policyStatements: [{statement}]}}]"));
    let resource = config.buckets[0].policy_statements[0]["Resource"].as_str().unwrap();
    assert_eq!(pieces(resource).unwrap(), [Piece::Reference("buckets.a.arn"), Piece::Text("/${aws:userid}")]);
    assert_eq!(Loaded::from_config(&config).unwrap().config, config);
}

#[test]
fn a_value_from_the_environment_is_never_a_reference() {
    let env = [("WHOLE", "${{ buckets.a.arn }}"), ("START", "$")];
    let options = Options { env: env.map(|(name, value)| (name.into(), value.into())).into(), region: None };
    let body = "outputs: {a: '${{ env.WHOLE }}', b: '${{ env.START }}{{ buckets.a.arn }}'}";
    for output in load_with(body, &options).unwrap().config.outputs.values() {
        assert_eq!(pieces(output).unwrap(), [Piece::Text("${{"), Piece::Text(" buckets.a.arn }}")]);
    }
}

#[test]
fn an_existing_cluster_needs_no_oidc_setting_and_no_range() {
    let body = "existingCluster: true
vpc: {subnets: {private: {us-west-2a: {}, us-west-2b: {cidr: 10.9.1.0/24}}}}
iam: {serviceAccounts: [{metadata: {name: a}, attachPolicyARNs: ['arn:aws:iam::aws:policy/A']}]}";
    assert_eq!(valid(body).iam.service_accounts.len(), 1);
}

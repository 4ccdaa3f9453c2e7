//! What lives inside the cluster, against a real API server, with kubectl as the other client.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use eksctl_kube::{Access, Clusters, Endpoint, Nodes};
use eksctl_rs::engine::{Class, Fault, Graph, Handle, Input, Pace};
use eksctl_rs::kinds::cluster::Cluster;
use eksctl_rs::kinds::kube::{IdentityMapping, Object};
use eksctl_rs::{ApplyOptions, Aws, Goal, Preview, Report, Stack};
use eksctl_sandbox::Identity;
use serde_json::{Value, json};

use crate::support::{Lab, Ran, cluster};

const SMALL: &str = "availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}";

/// A lab with a running cluster and a kubeconfig for it.
fn running(yaml: &str) -> Lab {
    let lab = Lab::new();
    lab.write("cluster.yaml", yaml);
    lab.apply(yaml);
    lab.cli("kubeconfig -f cluster.yaml").success();
    // The API server starts at the first request, which on a busy machine outlasts kubectl's patience.
    assert!((0..12).any(|_| Ran::of(lab.program("kubectl").arg("version")).code == 0));
    lab
}

#[track_caller]
fn kubectl(lab: &Lab, arguments: &str) -> String {
    Ran::of(lab.program("kubectl").args(arguments.split_whitespace())).success().stdout.trim().to_owned()
}

/// Null if there is no such object.
#[track_caller]
fn get(lab: &Lab, what: &str) -> Value {
    serde_json::from_str(&kubectl(lab, &format!("get {what} --ignore-not-found -o json"))).unwrap_or_default()
}

fn shop() -> Input {
    Handle::<Cluster>::at("cluster").id()
}

fn account(namespace: &str, name: &str, labels: &[(&str, &str)]) -> Object<Input> {
    Object {
        cluster: shop(),
        version: "v1".into(),
        kind: "ServiceAccount".into(),
        namespace: Some(namespace.into()),
        name: name.into(),
        labels: labels.iter().map(|&(key, value)| (key.to_owned(), value.into())).collect(),
        create_namespace: true,
        ..Object::default()
    }
}

/// The small cluster, with what `add` puts into it.
fn with(lab: &Lab, add: impl Fn(&mut Graph) + Send + Sync + 'static) -> Stack {
    let mut stack = lab.stack(&cluster(SMALL)).unwrap();
    stack.platform.extensions.push(Arc::new(move |graph, _| add(graph)));
    stack
}

fn run(lab: &Lab, stack: &Stack, goal: Goal) -> (Preview, Report) {
    let plan = lab.block_on(stack.plan(goal)).unwrap();
    (plan.preview().clone(), lab.block_on(stack.apply(&plan, &ApplyOptions::default())).unwrap())
}

/// Applies, checks that nothing is left to do, and returns what was planned.
#[track_caller]
fn converge(lab: &Lab, stack: &Stack) -> Preview {
    let (planned, report) = run(lab, stack, Goal::Apply);
    assert!(report.is_complete(), "{:#?}", report.failed);
    let again = lab.block_on(stack.plan(Goal::Apply)).unwrap();
    assert!(again.preview().is_empty(), "{:#?}", again.preview());
    planned
}

#[test]
fn our_fields_are_kept_and_only_our_own_objects_are_deleted() {
    let lab = running(&cluster(SMALL));
    assert!(kubectl(&lab, "get namespaces").contains("kube-system"));
    kubectl(&lab, "create serviceaccount theirs");
    kubectl(&lab, "label serviceaccount theirs owner=them");
    let objects = |labels: &'static [(&str, &str)], container: Value| {
        with(&lab, move |graph| {
            graph.add("ours", account("web", "ours", labels));
            graph.add("theirs", account("default", "theirs", labels));
            let pod = json!({ "metadata": { "labels": { "app": "web" } }, "spec": { "containers": [container] } });
            let spec = json!({ "replicas": 0, "selector": { "matchLabels": { "app": "web" } }, "template": pod });
            let (group, kind, content) = ("apps".into(), "Deployment".into(), [("spec".to_owned(), spec)].into());
            graph.add("deployment", Object { group, kind, content, ..account("web", "web", &[]) });
        })
    };
    let first = objects(&[("a", "1"), ("b", "2")], json!({ "name": "web", "image": "web:1", "args": ["-v"] }));
    converge(&lab, &first);
    assert_eq!(get(&lab, "sa theirs")["metadata"]["labels"], json!({ "a": "1", "b": "2", "owner": "them" }));

    kubectl(&lab, "-n web delete serviceaccount ours");
    kubectl(&lab, "label serviceaccount theirs a=9 c=3 --overwrite");
    kubectl(&lab, "-n web set image deployment/web web=web:2");
    let drifted = converge(&lab, &first).changes;
    assert!(drifted.len() == 3 && drifted.iter().all(|change| change.drift), "{drifted:#?}");
    assert_eq!(drifted[1].fields.iter().map(|field| &field.name).collect::<Vec<_>>(), ["labels.a"]);
    assert_eq!(get(&lab, "-n web sa ours")["metadata"]["labels"]["a"], "1");

    converge(&lab, &objects(&[("a", "1")], json!({ "name": "web", "image": "web:1" })));
    assert_eq!(get(&lab, "sa theirs")["metadata"]["labels"], json!({ "a": "1", "c": "3", "owner": "them" }));
    let container = &get(&lab, "-n web deployment web")["spec"]["template"]["spec"]["containers"][0];
    assert!(container["image"] == "web:1" && container["args"].is_null(), "{container}");

    converge(&lab, &with(&lab, |_| {}));
    assert_eq!(kubectl(&lab, "-n web get sa/ours deployment/web --ignore-not-found"), "");
    assert_eq!(get(&lab, "namespace web")["status"]["phase"], "Active");
    let theirs = &get(&lab, "sa theirs")["metadata"];
    assert_eq!([&theirs["labels"], &theirs["annotations"]], [&json!({ "c": "3", "owner": "them" }), &Value::Null]);
}

#[test]
fn aws_auth_entries_come_and_go_beside_other_peoples() {
    let mut lab = running(&cluster(SMALL));
    lab.write("roles", "- rolearn: arn:aws:iam::111122223333:role/theirs\n  username: them\n");
    kubectl(&lab, "-n kube-system create configmap aws-auth --from-file=mapRoles=roles");
    let reader = format!("arn:aws:iam::{}:user/sandbox-reader", lab.sandbox.account());
    let entries = |lab: &Lab, group: &'static str| {
        let principals = [reader.clone(), "arn:aws:iam::111122223333:role/team/dev".to_owned()];
        with(lab, move |graph| {
            for (index, principal) in principals.iter().enumerate() {
                let (username, groups) = (Some("me".to_owned()), vec![group.to_owned()]);
                graph.add(
                    format!("m{index}"),
                    IdentityMapping { cluster: shop(), principal: principal.into(), username, groups },
                );
            }
            graph.add(
                "account",
                IdentityMapping { cluster: shop(), principal: "012345678901".into(), ..Default::default() },
            );
        })
    };
    let plan_as_reader = |lab: &mut Lab, group| {
        lab.act_as(Identity::ReadOnly);
        let plan = lab.block_on(entries(lab, group).plan(Goal::Apply)).unwrap();
        lab.act_as(Identity::Admin);
        plan.preview().clone()
    };
    converge(&lab, &entries(&lab, "system:masters"));
    assert!(plan_as_reader(&mut lab, "system:masters").is_empty());
    converge(&lab, &entries(&lab, "nobody"));
    let data = get(&lab, "-n kube-system configmap aws-auth")["data"].to_string();
    assert!(["role/theirs", "role/dev", "012345678901", "nobody"].iter().all(|word| data.contains(word)), "{data}");

    converge(&lab, &with(&lab, |_| {}));
    let data = get(&lab, "-n kube-system configmap aws-auth")["data"].to_string();
    assert!(data.contains("role/theirs") && !data.contains("nobody") && !data.contains("012345678901"), "{data}");
}

#[test]
fn someone_elses_aws_auth_entry_is_never_changed_or_removed() {
    let lab = running(&cluster(SMALL));
    let arn = "arn:aws:iam::111122223333:role/theirs";
    let theirs = format!("- rolearn: {arn}\n  username: them\n");
    let yaml = |name: &str| cluster(&format!("{SMALL}\niamIdentityMappings: [{{arn: '{arn}', username: {name}}}]"));
    let is_refused = |name| lab.refusal(&yaml(name)).contains("does not belong to this stack");

    // It appears between the plan and the apply.
    let stack = lab.stack(&yaml("us")).unwrap();
    let plan = lab.block_on(stack.plan(Goal::Apply)).unwrap();
    lab.write("roles", &theirs);
    kubectl(&lab, "-n kube-system create configmap aws-auth --from-file=mapRoles=roles");
    let report = lab.block_on(stack.apply(&plan, &ApplyOptions::default())).unwrap();
    assert!(report.failed[0].fault.message.contains("does not belong to this stack"), "{:#?}", report.failed);
    assert!(is_refused("us"));
    lab.apply(&cluster(SMALL));

    lab.apply(&yaml("them"));
    lab.assert_empty_plan(&yaml("them"));
    assert!(is_refused("us"));
    lab.apply(&cluster(SMALL));
    assert_eq!(get(&lab, "-n kube-system configmap aws-auth")["data"]["mapRoles"], theirs);
}

/// EKS, but the endpoint is a port of ours that hangs up.
struct CutOff(Aws, u16);

#[async_trait]
impl Access for CutOff {
    async fn endpoint(&self, cluster: &str) -> Result<Option<Endpoint>, Fault> {
        let url = format!("https://127.0.0.1:{}", self.1);
        Ok(self.0.endpoint(cluster).await?.map(|endpoint| Endpoint { url, ..endpoint }))
    }

    async fn token(&self, cluster: &str) -> Result<(String, jiff::Timestamp), Fault> {
        self.0.token(cluster).await
    }
}

#[test]
fn without_kubernetes_a_plan_says_so_an_apply_does_its_aws_half_and_a_destroy_finishes() {
    let mut lab = Lab::new();
    let add = |graph: &mut Graph| _ = graph.add("first", account("web", "first", &[]));
    converge(&lab, &with(&lab, add));

    lab.act_as(Identity::ReadOnly);
    let plan = lab.block_on(with(&lab, add).plan(Goal::Apply)).unwrap().preview().clone();
    assert!(plan.changes.is_empty() && !plan.is_empty() && plan.unchecked[0].address.as_str() == "first", "{plan:#?}");
    lab.act_as(Identity::Admin);

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let mut stack = lab.stack(&cluster(&format!("{SMALL}\nmetadata: {{tags: {{team: web}}}}"))).unwrap();
    stack.platform.extensions.push(Arc::new(move |graph, _| {
        add(graph);
        graph.add("second", account("web", "second", &[]));
    }));
    stack.engine.timing.retry_limit = Duration::from_millis(300);
    Clusters::new(CutOff(lab.block_on(lab.connection.aws("us-west-2")), port)).register(&mut stack.engine.registry);
    let (plan, report) = run(&lab, &stack, Goal::Apply);
    assert!(plan.unchecked.len() == 2 && plan.unchecked[0].message.contains("cannot be reached"), "{plan:#?}");
    assert_eq!(report.failed.iter().map(|failure| failure.step.address.as_str()).collect::<Vec<_>>(), ["second"]);
    let team = "print(boto3.client('eks', 'us-west-2').describe_cluster(name='shop')['cluster']['tags']['team'])";
    assert_eq!(lab.python(team), "web");

    let (plan, report) = run(&lab, &stack, Goal::Destroy { delete_data: false });
    assert!(plan.unchecked.is_empty() && report.is_complete(), "{plan:#?} {report:#?}");
    assert!(lab.inventory().is_empty() && lab.block_on(stack.state()).unwrap().resources.is_empty());
}

#[test]
fn objects_go_with_a_cluster_that_was_deleted_by_hand_and_come_back_with_it() {
    let lab = Lab::new();
    let stack = with(&lab, |graph| _ = graph.add("ours", account("web", "ours", &[])));
    converge(&lab, &stack);
    lab.python("boto3.client('eks', 'us-west-2').delete_cluster(name='shop')");
    converge(&lab, &stack);
    lab.write("cluster.yaml", &cluster(SMALL));
    lab.cli("kubeconfig -f cluster.yaml").success();
    assert_eq!(get(&lab, "-n web sa ours")["kind"], "ServiceAccount");
}

const WORKLOAD: &str = "
{apiVersion: v1, kind: Pod, metadata: {name: guarded, labels: {app: guarded}}, spec: {nodeName: NODE, containers: [{name: c, image: c}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: free}, spec: {nodeName: NODE, containers: [{name: c, image: c}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep-one}, spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: c, image: c}]}}
";

#[test]
fn a_drain_is_held_by_a_budget_names_it_and_leaves_daemons() {
    let groups = "managedNodeGroups: [{name: old, desiredCapacity: 1}, {name: new, desiredCapacity: 1}]";
    let lab = running(&cluster(&format!("availabilityZones: [us-west-2a, us-west-2b]\n{groups}")));
    let old = get(&lab, "nodes -l eks.amazonaws.com/nodegroup=old")["items"][0].clone();
    let name = old["metadata"]["name"].as_str().unwrap();
    lab.write("workload.yaml", &WORKLOAD.replace("NODE", name));
    kubectl(&lab, "wait --for=create serviceaccount/default");
    kubectl(&lab, "apply -f workload.yaml");
    kubectl(&lab, "wait --for=condition=Ready pod/guarded pod/free");
    kubectl(&lab, "rollout status daemonset/agent");
    let daemons = kubectl(&lab, "get pods -l app=agent -o name");

    let clusters = Clusters::new(lab.block_on(lab.connection.aws("us-west-2")));
    let pace = Pace::quiet(lab.connection.settings.timing);
    let drain = |nodes, seconds| lab.block_on(clusters.drain("shop", &nodes, Duration::from_secs(seconds), &pace));
    let fault = drain(Nodes::Label("eks.amazonaws.com/nodegroup".into(), "old".into()), 1).unwrap_err();
    assert!(fault.class == Class::Refused && fault.message.contains("keep-one"), "{fault}");
    kubectl(&lab, "wait --for=delete pod/free");
    assert!(get(&lab, "pod guarded")["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(kubectl(&lab, "get nodes --field-selector spec.unschedulable=true -o name"), format!("node/{name}"));

    let fewer = "availabilityZones: [us-west-2a, us-west-2b]\nmanagedNodeGroups: [{name: new, desiredCapacity: 1}]";
    lab.write("cluster.yaml", &cluster(fewer));
    let removal = "apply -f cluster.yaml --yes --allow-destroy managedNodeGroups.old";
    let held = lab.cli(&format!("{removal} --timeout 5s"));
    assert!(held.code == 1 && held.stderr.contains("keep-one"), "{held:#?}");
    assert!(lab.sandbox.calls().iter().all(|call| call.action != "DeleteNodegroup"));

    kubectl(&lab, "delete poddisruptionbudget keep-one");
    let instance = old["spec"]["providerID"].as_str().unwrap().rsplit('/').next().unwrap();
    drain(Nodes::Instances(vec![instance.to_owned()]), 120).unwrap();
    assert_eq!((kubectl(&lab, "get pods -o name"), daemons.lines().count()), (daemons, 2));
    lab.cli(removal).success();
}

//! What kubelets, the scheduler and a volume driver would do. Nothing runs: pods are only reported as running.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Node;
use super::api::{Api, is_deleted, name_of, path_of};
use crate::error::{Result, found};
use crate::json::{Fields, now, tags_of};

const NODES: &str = "/api/v1/nodes";
const PODS: &str = "/api/v1/pods";
const CLAIMS: &str = "/api/v1/persistentvolumeclaims";
const NAMESPACES: &str = "/api/v1/namespaces";
/// Holds the labels and taints that a node was last given, and marks it as the sandbox's.
const GIVEN: &str = "sandbox/given";
/// Holds the time at which a namespace that is being deleted first looked empty.
const EMPTIED: &str = "sandbox/emptied";
const REPORT_SECONDS: f64 = 3.0;

pub(super) fn act(api: Api, wanted: &[Node]) -> Result {
    let nodes = api.list(NODES)?;
    for node in wanted {
        register(api, node, nodes.iter().find(|known| name_of(known) == node.name))?;
    }
    let is_gone = |node: &Value| {
        node["metadata"]["annotations"].has(GIVEN) && !wanted.iter().any(|own| own.name == name_of(node))
    };
    let (gone, nodes): (Vec<Value>, Vec<Value>) = nodes.into_iter().partition(is_gone);
    gone.iter().try_for_each(|node| api.delete(&format!("{NODES}/{}", name_of(node))))?;

    let pods = api.list(PODS)?;
    let mut loads: HashMap<&str, usize> = nodes.iter().map(|node| (name_of(node), 0)).collect();
    for pod in &pods {
        loads.entry(pod["spec"].text("nodeName")).and_modify(|load| *load += 1);
    }
    for pod in &pods {
        // One pod that a client has just changed must not hold up the others.
        let _ = tend(api, pod, &nodes, &mut loads);
    }
    for claim in api.list(CLAIMS)?.iter().filter(|claim| claim["status"]["phase"] == "Pending" && !nodes.is_empty()) {
        api.patch(&format!("{}/status", path_of(CLAIMS, claim)), &json!({"status": {"phase": "Bound"}}))?;
    }
    api.list(NAMESPACES)?.into_iter().try_for_each(|namespace| finish_deleting(api, namespace))
}

/// An aggregated API such as metrics-server's never answers here, which alone would keep an emptied namespace for good.
fn finish_deleting(api: Api, mut namespace: Value) -> Result {
    let holding = namespace["status"].list("conditions").iter().filter(|condition| condition["status"] == "True");
    if !holding.map(|condition| condition.text("type")).eq(["NamespaceDeletionDiscoveryFailure"]) {
        return Ok(());
    }
    // The conditions read the same while pods, which go first, are still going. The default account goes with the rest,
    // and the controller then needs a moment to report what remains.
    let path = format!("{NAMESPACES}/{}", name_of(&namespace));
    if found(api.get(&format!("{path}/serviceaccounts/default")))?.is_some() {
        return Ok(());
    }
    match namespace["metadata"]["annotations"].text(EMPTIED).parse::<f64>() {
        Err(_) => return api.patch(&path, &json!({"metadata": {"annotations": {EMPTIED: now().to_string()}}})),
        Ok(since) if now() - since < REPORT_SECONDS => return Ok(()),
        Ok(_) => {}
    }
    namespace.merge(&json!({"apiVersion": "v1", "kind": "Namespace", "spec": {"finalizers": []}}));
    api.replace(&format!("{path}/finalize"), &namespace)
}

fn register(api: Api, node: &Node, known: Option<&Value>) -> Result {
    let given = json!({"labels": node.labels, "taints": node.taints});
    let mut object = json!({
        "metadata": {"name": node.name, "labels": node.labels, "annotations": {GIVEN: given.to_string()}},
        "spec": {"providerID": node.provider_id, "taints": node.taints},
    });
    let Some(known) = known else {
        let room = json!({"cpu": "64", "memory": "256Gi", "pods": "250"});
        object["status"] = json!({
            "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}], "capacity": room, "allocatable": room,
            "nodeInfo": {"kubeletVersion": format!("v1.{}.0-eks", node.minor), "operatingSystem": node.labels["kubernetes.io/os"]},
        });
        return api.create(NODES, &object);
    };
    let before: Value = serde_json::from_str(known["metadata"]["annotations"].text(GIVEN)).unwrap_or_default();
    if before == given {
        return Ok(());
    }
    for key in tags_of(&before["labels"]).keys().filter(|key| !node.labels.contains_key(*key)) {
        object["metadata"]["labels"][key] = Value::Null;
    }
    let is_foreign = |taint: &&Value| !before.list("taints").iter().any(|own| own["key"] == taint["key"]);
    object["spec"]["taints"] =
        known["spec"].list("taints").iter().filter(is_foreign).chain(&node.taints).cloned().collect();
    api.patch(&format!("{NODES}/{}", node.name), &object)
}

fn tend<'a>(api: Api, pod: &Value, nodes: &'a [Value], loads: &mut HashMap<&'a str, usize>) -> Result {
    let path = path_of(PODS, pod);
    let home = pod["spec"].get_text("nodeName");
    if is_deleted(pod) || home.is_some_and(|node| !loads.contains_key(node)) {
        return api.delete(&path);
    }
    if home.is_none() {
        let Some(node) = choose_node(pod, nodes, loads) else { return Ok(()) };
        loads.entry(node).and_modify(|load| *load += 1);
        api.create(
            &format!("{path}/binding"),
            &json!({"metadata": {"name": name_of(pod)}, "target": {"kind": "Node", "name": node}}),
        )?;
    }
    if pod["status"]["phase"] == "Pending" {
        api.patch(&format!("{path}/status"), &json!({"status": started(pod)}))?;
    }
    Ok(())
}

/// The least loaded node that suits the pod. Failing that any open node will do, since no autoscaler will add one.
fn choose_node<'a>(pod: &Value, nodes: &'a [Value], loads: &HashMap<&str, usize>) -> Option<&'a str> {
    let spec = &pod["spec"];
    let pinned = "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0";
    if let Some(name) = spec.pointer(pinned) {
        return nodes.iter().map(name_of).find(|node| name == node);
    }
    let tolerates = |taint: &Value| {
        spec.list("tolerations").iter().any(|toleration| !toleration.has("key") || toleration["key"] == taint["key"])
    };
    let suits = |node: &Value| {
        tags_of(&spec["nodeSelector"]).iter().all(|(key, value)| node["metadata"]["labels"][key] == *value)
            && node["spec"].list("taints").iter().all(tolerates)
    };
    let open = nodes.iter().filter(|node| !node["spec"].is("unschedulable"));
    open.min_by_key(|node| (!suits(node), loads.get(name_of(node)))).map(name_of)
}

/// A job's pod has finished at once; any other is ready.
fn started(pod: &Value) -> Value {
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    let is_done = pod["metadata"].list("ownerReferences").iter().any(|owner| owner["kind"] == "Job");
    let state = if is_done { json!({"terminated": {"exitCode": 0}}) } else { json!({"running": {"startedAt": now}}) };
    let container = |container: &Value| json!({"name": container["name"], "image": container["image"], "imageID": "", "ready": !is_done, "restartCount": 0, "state": state});
    let condition =
        |kind| json!({"type": kind, "status": if is_done { "False" } else { "True" }, "lastTransitionTime": now});
    json!({
        "phase": if is_done { "Succeeded" } else { "Running" }, "startTime": now,
        "conditions": (["PodScheduled", "Initialized", "ContainersReady", "Ready"].map(condition)),
        "containerStatuses": pod["spec"].list("containers").iter().map(container).collect::<Value>(),
    })
}

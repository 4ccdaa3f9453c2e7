"""A cluster's Kubernetes: tokens, access policies, nodes, a drain and a load balancer."""

import base64
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aws import NODE_POLICIES, client, cluster, ec2, eks, iam, network, refused, role, where

C = {"clusterName": "c"}


def token(cluster_name: str = "c", **credentials: str) -> str:
    """Signing is local: the STS address is only written into the token."""
    sts = client("sts", endpoint_url="https://sts.us-west-2.amazonaws.com", **credentials)
    sts.meta.events.register(
        "before-sign", lambda request, **_: request.headers.add_header("x-k8s-aws-id", cluster_name)
    )
    url = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
    return "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")


def session(arn: str) -> str:
    keys = client("sts").assume_role(RoleArn=arn, RoleSessionName="me")["Credentials"]
    names = {
        "aws_access_key_id": "AccessKeyId",
        "aws_secret_access_key": "SecretAccessKey",
        "aws_session_token": "SessionToken",
    }
    return token(**{ours: keys[theirs] for ours, theirs in names.items()})


def attempt(words: str, bearer: str, text: str = "") -> subprocess.CompletedProcess[str]:
    flags = [
        f"--server={endpoint}",
        f"--certificate-authority={folder}/ca",
        f"--token={bearer}",
        f"--cache-dir={folder}",
    ]
    command = ["kubectl", "--kubeconfig=/dev/null", *flags, *words.split()]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def kubectl(words: str, text: str = "") -> str:
    result = attempt(words, admin, text)
    assert result.returncode == 0, result.stderr
    return result.stdout


def items(words: str) -> Any:
    return json.loads(kubectl(f"get {words} -o json"))["items"]


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


net = network()
net.open()
cluster(net, with_aws_auth=True)
nodes = {**C, "subnets": net.subnets, "nodeRole": role("node", "ec2", *NODE_POLICIES)}
eks.create_nodegroup(**nodes, nodegroupName="old", labels={"team": "a"}, scalingConfig={"desiredSize": 1})
found = eks.describe_cluster(name="c")["cluster"]
endpoint, admin, scratch = found["endpoint"], token(), tempfile.TemporaryDirectory()
folder = Path(scratch.name)
(folder / "ca").write_bytes(base64.b64decode(found["certificateAuthority"]["data"]))

# The first request waits for the control plane to start.
eventually(lambda: attempt("get --raw /readyz", admin).returncode == 0)
(old,) = items("nodes -l eks.amazonaws.com/nodegroup=old,team=a")
assert "logged in" in attempt("get --raw /api", token("other")).stderr

viewer = role("viewer", "ec2")
assert "logged in" in attempt("get --raw /api", session(viewer)).stderr
eks.create_access_entry(**C, principalArn=viewer)
policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
eks.associate_access_policy(
    **C, principalArn=viewer, policyArn=policy, accessScope={"type": "namespace", "namespaces": ["default"]}
)
assert attempt("get pods", session(viewer)).returncode == 0
assert "Forbidden" in attempt("get pods -n kube-system", session(viewer)).stderr
iam.delete_role(RoleName="viewer")
assert "logged in" in attempt("get --raw /api", session(role("viewer", "ec2"))).stderr

mapped = role("mapped", "ec2")
roles = kubectl("-n kube-system get configmap aws-auth -o jsonpath={.data.mapRoles}")
assert str(nodes["nodeRole"]) in roles
patch = {"data": {"mapRoles": f"{roles}- {{rolearn: '{mapped}', username: me, groups: ['system:masters']}}"}}
kubectl("-n kube-system patch configmap aws-auth --patch-file=/dev/stdin", json.dumps(patch))
assert attempt("get nodes", session(mapped)).returncode == 0

kubectl("create namespace app")
kubectl("-n app create deployment web --image=web --replicas=2")
kubectl("-n app create job once --image=web")
kubectl("-n app rollout status deployment/web --timeout=60s")
kubectl("-n app wait job/once --for=condition=Complete --timeout=60s")
kubectl("-n app create poddisruptionbudget web --selector=app=web --min-available=1")
drain = f"drain {old['metadata']['name']} --timeout="
assert "disruption budget" in attempt(drain + "2s", admin).stderr
eks.create_nodegroup(**nodes, nodegroupName="new")
kubectl(drain + "60s")
eks.delete_nodegroup(**C, nodegroupName="old")
eventually(lambda: not items("nodes -l eks.amazonaws.com/nodegroup=old"))
kubectl("-n app rollout status deployment/web --timeout=60s")

kubectl("-n app expose deployment web --type=LoadBalancer --port=80")
eventually(lambda: items("-n app services")[0]["status"]["loadBalancer"])
(balancer,) = ec2.describe_network_interfaces(Filters=where("vpc-id", net.vpc))["NetworkInterfaces"]
refused(
    "InvalidNetworkInterface.InUse", ec2.delete_network_interface, NetworkInterfaceId=balancer["NetworkInterfaceId"]
)
service = {
    "group": "metrics.k8s.io",
    "version": "v1",
    "groupPriorityMinimum": 1,
    "versionPriority": 1,
    "service": {"namespace": "app", "name": "web"},
}
aggregated = {
    "apiVersion": "apiregistration.k8s.io/v1",
    "kind": "APIService",
    "metadata": {"name": "v1.metrics.k8s.io"},
    "spec": service,
}
kubectl("apply --server-side -f -", json.dumps(aggregated))
kubectl("delete namespace app --timeout=60s")
assert not ec2.describe_network_interfaces(Filters=where("vpc-id", net.vpc))["NetworkInterfaces"]

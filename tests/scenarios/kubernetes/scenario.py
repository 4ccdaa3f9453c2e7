import json
import subprocess


def kubectl(*arguments):
    subprocess.run(["eksctl-rs", "kubeconfig", "-f", "1.yaml"], check=True, capture_output=True)
    return subprocess.run(["kubectl", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def check(tier, note, group):
    account = json.loads(kubectl("get", "serviceaccount", "api", "-n", "shop", "-o", "json"))["metadata"]
    assert (account["labels"]["tier"], account["annotations"]["note"]) == (tier, note)
    assert ":role/" in account["annotations"]["eks.amazonaws.com/role-arn"]
    assert group in kubectl("get", "configmap", "aws-auth", "-n", "kube-system", "-o", "jsonpath={.data.mapRoles}")


def check_1():
    check("one", "first", "readers")


def check_2():
    check("two", "second", "writers")


def drift():
    kubectl("label", "serviceaccount", "api", "-n", "shop", "tier=edited", "--overwrite")
    kubectl("delete", "configmap", "aws-auth", "-n", "kube-system")

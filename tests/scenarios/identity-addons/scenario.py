import json

import boto3

eks, iam = boto3.client("eks"), boto3.client("iam")


def addon(name):
    return eks.describe_addon(clusterName="shop", addonName=name)["addon"]


def policies(role_arn):
    attached = iam.list_attached_role_policies(RoleName=role_arn.split("/")[-1])["AttachedPolicies"]
    return [policy["PolicyName"] for policy in attached]


def providers():
    return [provider["Arn"] for provider in iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]]


def disk_role():
    [arn] = addon("aws-ebs-csi-driver")["podIdentityAssociations"]
    association = eks.describe_pod_identity_association(clusterName="shop", associationId=arn.split("/")[-1])
    role = association["association"]["roleArn"]
    assert policies(role) == ["AmazonEBSCSIDriverPolicy"]
    return role


def cni_versions():
    [offer] = eks.describe_addon_versions(addonName="vpc-cni", kubernetesVersion="1.35")["addons"]
    return offer["addonVersions"]


def check_1():
    names = ["aws-ebs-csi-driver", "eks-pod-identity-agent", "kube-state-metrics", "vpc-cni"]
    assert sorted(eks.list_addons(clusterName="shop")["addons"]) == names
    cni, [provider] = addon("vpc-cni"), providers()
    [default] = [v["addonVersion"] for v in cni_versions() if v["compatibilities"][0]["defaultVersion"]]
    assert (cni["addonVersion"], cni["configurationValues"]) == (default, 'env: {WARM_IP_TARGET: "2"}')
    assert policies(cni["serviceAccountRoleArn"]) == ["AmazonEKS_CNI_Policy"]
    assert iam.get_open_id_connect_provider(OpenIDConnectProviderArn=provider)["ClientIDList"] == ["sts.amazonaws.com"]
    issuer = eks.describe_cluster(name="shop")["cluster"]["identity"]["oidc"]["issuer"].removeprefix("https://")
    role = iam.get_role(RoleName=cni["serviceAccountRoleArn"].split("/")[-1])["Role"]
    [trust] = role["AssumeRolePolicyDocument"]["Statement"]
    claims = {f"{issuer}:aud": "sts.amazonaws.com", f"{issuer}:sub": "system:serviceaccount:kube-system:aws-node"}
    assert (trust["Principal"], trust["Condition"]) == ({"Federated": provider}, {"StringEquals": claims})
    assert addon("kube-state-metrics")["namespaceConfig"]["namespace"] == "watching"
    disk_role()


def check_2():
    cni = addon("vpc-cni")
    assert cni["addonVersion"] == cni_versions()[0]["addonVersion"]
    assert json.loads(cni.get("configurationValues", "{}")) == {}
    assert "serviceAccountRoleArn" not in cni
    assert providers() == []
    assert disk_role().endswith("/disks")
    assert addon("kube-state-metrics")["namespaceConfig"]["namespace"] == "monitoring"


def drift():
    [provider] = providers()
    iam.add_client_id_to_open_id_connect_provider(OpenIDConnectProviderArn=provider, ClientID="stranger")
    iam.remove_client_id_from_open_id_connect_provider(OpenIDConnectProviderArn=provider, ClientID="sts.amazonaws.com")
    eks.update_addon(clusterName="shop", addonName="vpc-cni", configurationValues='{"env": {}}')
    eks.update_addon(clusterName="shop", addonName="aws-ebs-csi-driver", podIdentityAssociations=[])
    eks.delete_addon(clusterName="shop", addonName="kube-state-metrics")

import base64
import email
import json

import boto3

eks, ec2, scaling = (boto3.client(name) for name in ("eks", "ec2", "autoscaling"))


def group(name):
    [found] = [each for each in eks.list_nodegroups(clusterName="shop")["nodegroups"] if each.startswith(name)]
    return eks.describe_nodegroup(clusterName="shop", nodegroupName=found)["nodegroup"]


def data(name):
    template = group(name)["launchTemplate"]
    answer = ec2.describe_launch_template_versions(LaunchTemplateId=template["id"], Versions=[template["version"]])
    return answer["LaunchTemplateVersions"][0]["LaunchTemplateData"]


def disks(name):
    return {mapping["DeviceName"]: mapping["Ebs"] for mapping in data(name)["BlockDeviceMappings"]}


def scaling_group():
    name = group("web")["resources"]["autoScalingGroups"][0]["name"]
    return scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])["AutoScalingGroups"][0]


def tags(holder):
    return {tag["Key"]: tag["Value"] for tag in holder["Tags"]}


def suspended():
    return [process["ProcessName"] for process in scaling_group()["SuspendedProcesses"]]


def check_1():
    web, launch = group("web"), data("web")
    assert (web["amiType"], web["capacityType"], web["version"]) == ("AL2023_ARM_64_STANDARD", "ON_DEMAND", "1.35")
    eksctl_labels = {"alpha.eksctl.io/cluster-name": "shop", "alpha.eksctl.io/nodegroup-name": "web"}
    assert web["labels"] == {"role": "web", "old": "label", **eksctl_labels}
    assert sorted(taint["effect"] for taint in web["taints"]) == ["NO_EXECUTE", "PREFER_NO_SCHEDULE"]
    assert web["scalingConfig"] == {"minSize": 1, "desiredSize": 1, "maxSize": 3}
    disk = disks("web")["/dev/xvda"]
    assert (disk["VolumeSize"], disk["VolumeType"], disk["Encrypted"]) == (80, "gp3", True)
    assert launch["MetadataOptions"] == {"HttpTokens": "required", "HttpPutResponseHopLimit": 2}
    assert [each["ResourceType"] for each in launch["TagSpecifications"]] == ["instance", "volume", "network-interface"]
    for each in map(tags, launch["TagSpecifications"]):
        assert (each["team"], each["Name"]) == ("shop", "shop-web-Node")
        assert not any(key.startswith("eksctl-rs:") for key in each)
    assert ec2.describe_key_pairs(KeyNames=[launch["KeyName"]])["KeyPairs"]
    own = eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]["clusterSecurityGroupId"]
    [ssh] = set(launch["SecurityGroupIds"]) - {own}
    [rule] = ec2.describe_security_groups(GroupIds=[ssh])["SecurityGroups"][0]["IpPermissions"]
    assert (rule["FromPort"], [block["CidrIp"] for block in rule["IpRanges"]]) == (22, ["192.168.0.0/16"])
    assert own in launch["SecurityGroupIds"]
    assert tags(scaling_group())["k8s.io/cluster-autoscaler/node-template/taint/tier"] == "front:PreferNoSchedule"
    assert suspended() == ["AZRebalance"]
    assert group("train")["amiType"] == "BOTTLEROCKET_x86_64_NVIDIA"
    assert {name: (disk.get("VolumeSize"), disk["Encrypted"]) for name, disk in disks("train").items()} == {
        "/dev/xvda": (None, True),
        "/dev/xvdb": (80, True),
    }


def drift():
    eks.update_nodegroup_config(
        clusterName="shop",
        nodegroupName="web",
        labels={"removeLabels": ["role"]},
        scalingConfig={"maxSize": 9},
    )
    scaling.resume_processes(AutoScalingGroupName=scaling_group()["AutoScalingGroupName"])
    template = group("web")["launchTemplate"]["id"]
    edit = {"MetadataOptions": {"HttpTokens": "optional", "HttpProtocolIpv6": "enabled"}}
    ec2.create_launch_template_version(LaunchTemplateId=template, SourceVersion="1", LaunchTemplateData=edit)
    ec2.modify_launch_template(LaunchTemplateId=template, DefaultVersion="2")


def check_2():
    web, launch = group("web"), data("web")
    assert (web["nodegroupName"], web["version"], web["releaseVersion"][:5]) == ("web", "1.36", "1.36.")
    assert (web["labels"]["role"], "old" in web["labels"]) == ("shop", False)
    assert web["taints"] == [{"key": "tier", "value": "back", "effect": "PREFER_NO_SCHEDULE"}]
    assert web["scalingConfig"] == {"minSize": 2, "desiredSize": 3, "maxSize": 4}
    assert web["updateConfig"] == {"maxUnavailablePercentage": 50}
    assert web["nodeRepairConfig"] == {"enabled": True, "maxParallelNodesRepairedCount": 2}
    assert (disks("web")["/dev/xvda"]["VolumeSize"], disks("web")["/dev/xvdc"]["Iops"]) == (100, 2000)
    assert launch["MetadataOptions"]["HttpPutResponseHopLimit"] == 1
    assert launch["EbsOptimized"] and launch["Monitoring"]["Enabled"]
    assert tags(launch["TagSpecifications"][0])["Name"] == "prod-shop-web-Node"
    assert [pair["KeyName"] for pair in ec2.describe_key_pairs()["KeyPairs"]] == [launch["KeyName"]]
    config, script = email.message_from_bytes(base64.b64decode(launch["UserData"])).get_payload()
    assert json.loads(config.get_payload())["spec"] == {"kubelet": {"config": {"maxPods": 58}}}
    assert script.get_payload() == '#!/bin/bash\necho "$HOSTNAME" > /etc/motd'
    assert "k8s.io/cluster-autoscaler/node-template/label/old" not in tags(scaling_group())
    assert suspended() == ["AlarmNotification"]
    train = group("train")
    assert train["nodegroupName"].startswith("train-")
    assert (train["amiType"], train["capacityType"]) == ("BOTTLEROCKET_x86_64", "SPOT")

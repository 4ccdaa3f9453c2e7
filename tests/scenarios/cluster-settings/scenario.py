import boto3

eks = boto3.client("eks")


def cluster():
    return eks.describe_cluster(name="shop")["cluster"]


def check_1():
    live = cluster()
    assert live["kubernetesNetworkConfig"]["serviceIpv4Cidr"] == "172.30.0.0/16"
    assert live["accessConfig"]["authenticationMode"] == "CONFIG_MAP"
    assert live["resourcesVpcConfig"]["endpointPrivateAccess"]


def drift():
    eks.update_cluster_config(name="shop", resourcesVpcConfig={"endpointPrivateAccess": False})


def check_2():
    live = cluster()
    assert (live["version"], live["accessConfig"]["authenticationMode"]) == ("1.36", "API")
    assert live["resourcesVpcConfig"]["publicAccessCidrs"] == ["203.0.113.0/24"]
    assert live["computeConfig"]["nodePools"] == ["system"]
    assert live["storageConfig"]["blockStorage"]["enabled"]
    assert live["upgradePolicy"]["supportType"] == "STANDARD"
    assert live["zonalShiftConfig"]["enabled"] and live["deletionProtection"] and live["encryptionConfig"]
    assert live["controlPlaneScalingConfig"]["tier"] == "tier-xl"
    assert live["kubeApiServerConfig"]["eventTtl"] == "30m"


def check_3():
    live = cluster()
    assert (live["version"], live["accessConfig"]["authenticationMode"]) == ("1.36", "API")
    assert not (live["computeConfig"]["enabled"] or live["deletionProtection"])
    assert not live["resourcesVpcConfig"]["endpointPublicAccess"]

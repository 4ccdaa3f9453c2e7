import boto3

route53 = boto3.client("route53")


def setup():
    route53.create_hosted_zone(Name="example.com", CallerReference="company")


def zone(domain):
    (found,) = [zone for zone in route53.list_hosted_zones()["HostedZones"] if zone["Name"] == f"{domain}."]
    return route53.get_hosted_zone(Id=found["Id"])


def records(domain):
    sets = route53.list_resource_record_sets(HostedZoneId=zone(domain)["HostedZone"]["Id"])["ResourceRecordSets"]
    return {(found["Name"].replace("\\052", "*").rstrip("."), found["Type"]): found for found in sets}


def values(found):
    return sorted(record["Value"] for record in found["ResourceRecords"])


def check_1():
    public = records("shop.example.com")
    parent = zone("example.com")["HostedZone"]["Id"].removeprefix("/hostedzone/")
    assert values(public["shop.example.com", "TXT"]) == [f'"parent={parent}"', r'"v=spf1 \"-all\""']
    assert values(public["www.shop.example.com", "A"]) == ["192.0.2.1", "192.0.2.2"]
    assert values(public["*.apps.shop.example.com", "CNAME"]) == ["old.example.net"]
    servers = zone("shop.example.com")["DelegationSet"]["NameServers"]
    assert values(records("example.com")["shop.example.com", "NS"]) == sorted(servers)
    vpc = boto3.client("eks").describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]["vpcId"]
    assert {"VPCRegion": "us-west-2", "VPCId": vpc} in zone("shop.internal")["VPCs"]


def drift():
    www = {**records("shop.example.com")["www.shop.example.com", "A"], "ResourceRecords": [{"Value": "192.0.2.9"}]}
    delegation = records("example.com")["shop.example.com", "NS"]
    for domain, action, found in [("shop.example.com", "UPSERT", www), ("example.com", "DELETE", delegation)]:
        batch = {"Changes": [{"Action": action, "ResourceRecordSet": found}]}
        route53.change_resource_record_sets(HostedZoneId=zone(domain)["HostedZone"]["Id"], ChangeBatch=batch)

    inner = zone("shop.internal")
    other = {"VPCRegion": "us-west-2", "VPCId": default_vpc()}
    route53.associate_vpc_with_hosted_zone(HostedZoneId=inner["HostedZone"]["Id"], VPC=other)
    route53.disassociate_vpc_from_hosted_zone(HostedZoneId=inner["HostedZone"]["Id"], VPC=inner["VPCs"][0])


def default_vpc():
    return next(vpc["VpcId"] for vpc in boto3.client("ec2").describe_vpcs()["Vpcs"] if vpc["IsDefault"])


def check_2():
    public = records("shop.example.com")
    assert ("shop.example.com", "TXT") not in public
    assert public["www.shop.example.com", "A"]["AliasTarget"]["HostedZoneId"] == "Z1H1FL5HABSF5"
    apps = public["*.apps.shop.example.com", "CNAME"]
    assert (values(apps), apps["TTL"]) == (["new.example.net"], 60)
    assert values(records("shop.private")["api.shop.private", "A"]) == ["10.0.0.1"]
    assert len(route53.list_hosted_zones()["HostedZones"]) == 3

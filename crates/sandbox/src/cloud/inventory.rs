//! Everything in an account beyond its defaults.

use serde_json::{Value, json};

use super::Cloud;
use super::ec2::kinds::{KINDS, VPC, is_live};
use super::ec2::{network, routes};
use crate::error::{Result, found};
use crate::json::{Fields, Tags, tags_of};

/// Something that exists in the account.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leftover {
    /// Service and type, such as `ec2:vpc`, `ec2:natgateway`, `iam:role`, `eks:nodegroup` or `logs:log-group`.
    pub kind: String,
    /// Its id, or its name where it has no id.
    pub id: String,
    /// Its tags.
    pub tags: Tags,
}

/// One kind: `KIND LIST-CALL LIST-FIELD ID-FIELD`, then for tags that the list lacks, `CALL PARAMETER ITEM-FIELD`.
/// The kind's service is its prefix; `.` stands for an item that is itself the id.
const LISTINGS: &str = "\
    iam:role ListRoles Roles RoleName ListRoleTags RoleName RoleName
    iam:user ListUsers Users UserName ListUserTags UserName UserName
    iam:group ListGroups Groups GroupName
    iam:policy ListPolicies Policies Arn ListPolicyTags PolicyArn Arn
    iam:instance-profile ListInstanceProfiles InstanceProfiles InstanceProfileName GetInstanceProfile InstanceProfileName InstanceProfileName
    iam:oidc-provider ListOpenIDConnectProviders OpenIDConnectProviderList Arn GetOpenIDConnectProvider OpenIDConnectProviderArn Arn
    kms:key ListKeys Keys KeyId ListResourceTags KeyId KeyId
    kms:alias ListAliases Aliases AliasName
    logs:log-group DescribeLogGroups logGroups logGroupName ListTagsLogGroup logGroupName logGroupName
    ssm:parameter DescribeParameters Parameters Name
    secretsmanager:secret ListSecrets SecretList Name
    s3:bucket ListBuckets Buckets Name GetBucketTagging Bucket Name
    sqs:queue ListQueues QueueUrls . ListQueueTags QueueUrl .
    sns:topic ListTopics Topics TopicArn
    events:rule ListRules Rules Name ListTagsForResource ResourceARN Arn
    ecr:repository DescribeRepositories repositories repositoryName ListTagsForResource resourceArn repositoryArn
    dynamodb:table ListTables TableNames .
    acm:certificate ListCertificates CertificateSummaryList CertificateArn
    elbv2:load-balancer DescribeLoadBalancers LoadBalancers LoadBalancerName
    elbv2:target-group DescribeTargetGroups TargetGroups TargetGroupName
    elb:load-balancer DescribeLoadBalancers LoadBalancerDescriptions LoadBalancerName
    ec2:volume DescribeVolumes Volumes VolumeId";
/// The answer field that holds a page token, and the request field that takes it.
const PAGE_TOKENS: [(&str, &str); 4] =
    [("NextToken", "NextToken"), ("nextToken", "nextToken"), ("NextMarker", "Marker"), ("Marker", "Marker")];

fn leftover(kind: impl Into<String>, id: impl Into<String>, tags: Tags) -> Leftover {
    Leftover { kind: kind.into(), id: id.into(), tags }
}

fn find_tags(holder: &Value) -> Tags {
    let holder = holder.get("InstanceProfile").unwrap_or(holder);
    ["Tags", "tags", "TagList", "TagSet"].iter().flat_map(|field| tags_of(&holder[field])).collect()
}

impl Cloud {
    pub(crate) fn leftovers(&mut self) -> Result<Vec<Leftover>> {
        self.settle();
        let mut all: Vec<Leftover> =
            self.entity_policies().into_iter().map(|(kind, id)| leftover(kind, id, Tags::new())).collect();
        for (region, service) in self.services_used.clone() {
            self.enter(&region);
            match service {
                "ec2" => all.extend(self.ec2_leftovers()?),
                "eks" => {
                    let parts = self.here.clusters.iter().flat_map(|(name, cluster)| cluster.inventory(name));
                    all.extend(parts.map(|(kind, id, tags)| leftover(kind, id, tags)));
                }
                "route53" => {
                    all.extend(
                        super::route53::inventory(self)?.into_iter().map(|(kind, id, tags)| leftover(kind, id, tags)),
                    );
                }
                "iam" => {
                    for user in self.ask("iam", "ListUsers", &json!({}))?.list("Users") {
                        let keys = self.ask("iam", "ListAccessKeys", &json!({"UserName": user["UserName"]}))?;
                        let ids = keys.list("AccessKeyMetadata").iter().map(|key| key.text("AccessKeyId"));
                        all.extend(ids.map(|id| leftover("iam:access-key", id, Tags::new())));
                    }
                }
                "autoscaling" => {
                    let own = self.here.groups.iter().filter(|(_, group)| !group.has("ManagedData"));
                    all.extend(own.map(|(name, group)| leftover("autoscaling:group", name, find_tags(group))));
                }
                _ => all.extend(
                    self.here.data_services.inventory(service).map(|(kind, id, tags)| leftover(kind, id, tags)),
                ),
            }
            for listing in LISTINGS.lines().filter(|line| line.trim().split(':').next() == Some(service)) {
                all.extend(self.list(service, &listing.split_whitespace().collect::<Vec<_>>())?);
            }
        }
        all.sort();
        // Global services are listed once for each region that they were called in.
        all.dedup_by(|one, other| {
            one == other && ["iam:", "s3:", "route53:"].iter().any(|service| one.kind.starts_with(service))
        });
        Ok(all)
    }

    fn list(&mut self, service: &str, listing: &[&str]) -> Result<Vec<Leftover>> {
        let [kind, action, list_field, id_field, tag_call @ ..] = listing else { return Ok(Vec::new()) };
        let (mut params, mut all) = (json!({"Scope": (*kind == "iam:policy").then_some("Local")}), Vec::new());
        loop {
            let answer = match self.ask(service, action, &params) {
                // What an emulator cannot list, it cannot hold.
                Err(error) if error.is_not_implemented() => return Ok(all),
                answer => answer?,
            };
            for item in answer.list(list_field) {
                let text = |field: &str| item.as_str().unwrap_or(item.text(field));
                let id = text(id_field);
                if self.is_default_or_gone(kind, id, item)? {
                    continue;
                }
                let tags = match tag_call {
                    [action, parameter, field] => found(self.ask(service, action, &json!({*parameter: text(field)})))?,
                    _ => Some(item.clone()),
                };
                all.push(leftover(*kind, id, find_tags(&tags.unwrap_or_default())));
            }
            let token = PAGE_TOKENS.iter().find(|(field, _)| !answer.text(field).is_empty());
            match token
                .filter(|(field, parameter)| params[parameter] != answer[field] && answer["IsTruncated"] != false)
            {
                Some((field, parameter)) => params[parameter] = answer[field].clone(),
                None => return Ok(all),
            }
        }
    }

    fn is_default_or_gone(&mut self, kind: &str, id: &str, item: &Value) -> Result<bool> {
        Ok(match kind {
            "kms:key" => {
                let key = super::kms::describe(self, id)?;
                key["KeyState"] == "PendingDeletion" || key["KeyManager"] == "AWS"
            }
            "kms:alias" => id.starts_with("alias/aws/"),
            "iam:role" => item.text("Path").starts_with("/aws-service-role/"),
            "iam:policy" => super::managed_policies::is_managed(id),
            "secretsmanager:secret" => item.has("DeletedDate"),
            _ => false,
        })
    }

    fn ec2_leftovers(&mut self) -> Result<Vec<Leftover>> {
        let default_vpc = self.all(VPC)?.into_iter().find(|vpc| vpc.is("IsDefault")).unwrap_or_default();
        let is_in_default_vpc = |item: &Value| default_vpc.get_text("VpcId").is_some_and(|vpc| item.mentions(vpc));
        let (mut all, mut nat_interfaces) = (Vec::new(), Vec::new());
        for kind in KINDS {
            for item in self.all(kind)?.iter().filter(|item| is_live(item)) {
                let id = item.text(kind.id_field);
                nat_interfaces.extend(
                    item.list("NatGatewayAddresses").iter().map(|link| link.text("NetworkInterfaceId").to_owned()),
                );
                let is_default = item.is("IsDefault")
                    || item.is("DefaultForAz")
                    || network::comes_with_vpc(item)
                    || (kind.noun == "InternetGateway" && is_in_default_vpc(item))
                    || nat_interfaces.iter().any(|interface| interface == id);
                if !is_default {
                    all.push(leftover(format!("ec2:{}", kind.resource_type), id, find_tags(item)));
                }
                if !(is_default && is_in_default_vpc(item)) {
                    let made = item
                        .list("Routes")
                        .iter()
                        .filter(|route| route["GatewayId"] != "local" && !route.text("GatewayId").starts_with("vpce-"));
                    all.extend(made.map(|route| {
                        leftover("ec2:route", format!("{id} {}", routes::destination(route)), Tags::new())
                    }));
                    let subnets = item
                        .list("Associations")
                        .iter()
                        .filter(|link| !link.is("Main"))
                        .map(|link| link.text("SubnetId"));
                    all.extend(
                        subnets.map(|subnet| {
                            leftover("ec2:route-table-association", format!("{id} {subnet}"), Tags::new())
                        }),
                    );
                }
            }
        }
        Ok(all)
    }
}

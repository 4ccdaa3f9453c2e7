use aws_sdk_ec2::types::{
    Filter, IpPermission, IpRange, Ipv6Range, ResourceType, SecurityGroupRule, SecurityGroupRuleDescription,
    UserIdGroupPair,
};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::network::Rule;

use super::{FILTER_VALUES, by_claim, by_parent, tags};
use crate::Aws;
use crate::reading::{join_id, required, split_id, text};

pub struct Rules(pub Aws);

fn live(rule: &SecurityGroupRule) -> Option<Live<Rule>> {
    let protocol = match rule.ip_protocol()? {
        "58" => "icmpv6",
        other => other,
    };
    let port = |port: Option<i32>| u16::try_from(port?).ok();
    let spec = Rule {
        group_id: text(rule.group_id()),
        egress: rule.is_egress == Some(true),
        protocol: protocol.to_owned(),
        ports: port(rule.from_port).filter(|_| protocol != "-1").map(|from| (from, port(rule.to_port).unwrap_or(from))),
        cidr: rule.cidr_ipv4().or(rule.cidr_ipv6()).map(str::to_owned),
        peer_group_id: rule.referenced_group_info().and_then(|peer| peer.group_id.clone()),
        description: text(rule.description()),
        tags: tags::read(rule.tags()),
    };
    Some(Live::new(join_id([rule.group_id()?, rule.security_group_rule_id()?]), spec))
}

fn description(rule: &Rule) -> Option<String> {
    Some(rule.description.clone()).filter(|text| !text.is_empty())
}

fn permission(rule: &Rule) -> IpPermission {
    let (from, to) = rule.ports.map_or((-1, -1), |(from, to)| (from.into(), to.into()));
    let permission = IpPermission::builder().ip_protocol(&rule.protocol).from_port(from).to_port(to);
    let text = description(rule);
    let permission = match &rule.cidr {
        Some(cidr) if cidr.contains(':') => {
            permission.ipv6_ranges(Ipv6Range::builder().cidr_ipv6(cidr).set_description(text).build())
        }
        Some(cidr) => permission.ip_ranges(IpRange::builder().cidr_ip(cidr).set_description(text).build()),
        None => {
            let peer = UserIdGroupPair::builder().set_group_id(rule.peer_group_id.clone());
            permission.user_id_group_pairs(peer.set_description(text).build())
        }
    };
    permission.build()
}

impl Rules {
    async fn describe(&self, filters: Vec<Filter>) -> Result<Vec<Live<Rule>>, Fault> {
        Ok(describe!(self.0, describe_security_group_rules, filters).await?.iter().filter_map(live).collect())
    }
}

impl Driver for Rules {
    type Kind = Rule;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<Rule>]) -> Result<Vec<Live<Rule>>, Fault> {
        self.describe(by_parent("group-id", targets)).await
    }

    async fn find(&self, rule: &Rule, search: &Search) -> Result<Vec<String>, Fault> {
        let rules = self.describe(by_claim(search, [("group-id", &rule.group_id)])).await?;
        Ok(rules.into_iter().map(|rule| rule.id).collect())
    }

    async fn create(&self, rule: &Rule, _token: &str) -> Result<String, Fault> {
        let (ec2, group) = (self.0.ec2(), &rule.group_id);
        let tags = tags::on_create(ResourceType::SecurityGroupRule, &rule.tags);
        let created = if rule.egress {
            let request = ec2.authorize_security_group_egress().group_id(group).ip_permissions(permission(rule));
            self.0.call(request.tag_specifications(tags).send()).await?.security_group_rules
        } else {
            let request = ec2.authorize_security_group_ingress().group_id(group).ip_permissions(permission(rule));
            self.0.call(request.tag_specifications(tags).send()).await?.security_group_rules
        };
        let id = created.into_iter().flatten().find_map(|rule| rule.security_group_rule_id);
        Ok(join_id([group, &required(id, "rule id")?]))
    }

    async fn update(&self, update: &Update<Rule>) -> Result<(), Fault> {
        let (Update { want, live, .. }, ec2, [group, id]) = (update, self.0.ec2(), split_id(&update.id));
        if update.changed(&["description"]) {
            let text = SecurityGroupRuleDescription::builder().security_group_rule_id(id);
            let text = text.set_description(description(want)).build();
            if want.egress {
                let request = ec2.update_security_group_rule_descriptions_egress().group_id(group);
                self.0.call(request.security_group_rule_descriptions(text).send()).await?;
            } else {
                let request = ec2.update_security_group_rule_descriptions_ingress().group_id(group);
                self.0.call(request.security_group_rule_descriptions(text).send()).await?;
            }
        }
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<Rule>, _: &Deletion) -> Result<(), Fault> {
        let (ec2, [group, id]) = (self.0.ec2(), split_id(&target.id));
        if target.spec.egress {
            self.0.call(ec2.revoke_security_group_egress().group_id(group).security_group_rule_ids(id).send()).await?;
        } else {
            self.0.call(ec2.revoke_security_group_ingress().group_id(group).security_group_rule_ids(id).send()).await?;
        }
        Ok(())
    }
}

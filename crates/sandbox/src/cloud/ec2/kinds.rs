//! The kinds of EC2 resource that the front knows, and its view of them.
//!
//! The view is the emulator's list, kept between writes, under the front's own fields and tags.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Cloud, routes, rules};
use crate::error::{Answer, AwsError, Result, found};
use crate::json::{Fields, tag_list};

pub(in crate::cloud) struct Kind {
    /// As in action and field names: `DescribeVpcs`, `VpcId`.
    pub noun: &'static str,
    pub plural: &'static str,
    pub prefix: &'static str,
    pub id_field: &'static str,
    /// As in tag specifications.
    pub resource_type: &'static str,
    pub not_found: &'static str,
    pub is_emulated: bool,
}

macro_rules! kinds {
    ($($name:ident $noun:literal $plural:literal $prefix:literal $id:literal $type:literal $code:literal $emulated:literal;)+) => {
        $(pub(in crate::cloud) const $name: &Kind = &Kind {
            noun: $noun, plural: $plural, prefix: $prefix, id_field: $id, resource_type: $type, not_found: $code,
            is_emulated: $emulated,
        };)+
        pub(in crate::cloud) const KINDS: &[&Kind] = &[$($name),+];
    };
}

kinds! {
    VPC "Vpc" "Vpcs" "vpc-" "VpcId" "vpc" "InvalidVpcID.NotFound" true;
    SUBNET "Subnet" "Subnets" "subnet-" "SubnetId" "subnet" "InvalidSubnetID.NotFound" true;
    GATEWAY "InternetGateway" "InternetGateways" "igw-" "InternetGatewayId" "internet-gateway"
        "InvalidInternetGatewayID.NotFound" true;
    EGRESS_GATEWAY "EgressOnlyInternetGateway" "EgressOnlyInternetGateways" "eigw-" "EgressOnlyInternetGatewayId"
        "egress-only-internet-gateway" "InvalidGatewayID.NotFound" true;
    ADDRESS "Address" "Addresses" "eipalloc-" "AllocationId" "elastic-ip" "InvalidAllocationID.NotFound" true;
    NAT "NatGateway" "NatGateways" "nat-" "NatGatewayId" "natgateway" "NatGatewayNotFound" true;
    TABLE "RouteTable" "RouteTables" "rtb-" "RouteTableId" "route-table" "InvalidRouteTableID.NotFound" true;
    GROUP "SecurityGroup" "SecurityGroups" "sg-" "GroupId" "security-group" "InvalidGroup.NotFound" true;
    RULE "SecurityGroupRule" "SecurityGroupRules" "sgr-" "SecurityGroupRuleId" "security-group-rule"
        "InvalidSecurityGroupRuleId.NotFound" false;
    INTERFACE "NetworkInterface" "NetworkInterfaces" "eni-" "NetworkInterfaceId" "network-interface"
        "InvalidNetworkInterfaceID.NotFound" true;
    TEMPLATE "LaunchTemplate" "LaunchTemplates" "lt-" "LaunchTemplateId" "launch-template"
        "InvalidLaunchTemplateId.NotFound" true;
    ENDPOINT "VpcEndpoint" "VpcEndpoints" "vpce-" "VpcEndpointId" "vpc-endpoint" "InvalidVpcEndpointId.NotFound" false;
    KEY_PAIR "KeyPair" "KeyPairs" "key-" "KeyPairId" "key-pair" "InvalidKeyPair.NotFound" true;
    PLACEMENT "PlacementGroup" "PlacementGroups" "pg-" "GroupId" "placement-group" "InvalidPlacementGroup.Unknown" false;
}

/// Beyond this many changed resources, reading the whole kind again is cheaper.
const SINGLE_READS: usize = 2;

pub(super) struct Cached {
    items: BTreeMap<String, Value>,
    changed: BTreeSet<String>,
}

impl Kind {
    pub(in crate::cloud) fn of(id: &str) -> Option<&'static Self> {
        let is_id = |kind: &&Self| id.strip_prefix(kind.prefix).is_some_and(|rest| !rest.contains('-'));
        KINDS.iter().copied().find(is_id)
    }

    pub(super) fn missing(&self, id: &str) -> AwsError {
        AwsError::new(self.not_found, format!("The {} ID '{id}' does not exist", self.resource_type))
    }

    pub(super) fn tags_field(&self) -> &'static str {
        if self.noun == INTERFACE.noun { "TagSet" } else { "Tags" }
    }
}

/// Deleted NAT gateways and endpoints stay readable.
pub(in crate::cloud) fn is_live(item: &Value) -> bool {
    !["deleted", "failed"].contains(&item.text("State"))
}

impl Cloud {
    /// Calls the emulator's EC2, and notes which cached resources that may have changed.
    pub(super) fn ask_ec2(&mut self, action: &str, params: &Value) -> Answer {
        let answer = self.ask("ec2", action, params)?;
        if crate::call::changes(action) && !action.ends_with("Tags") {
            let subject = if action.ends_with("Route") { Some(TABLE) } else { subject_of(action) };
            let cache = &mut self.here.ec2.cache;
            let ids = [params, &answer].into_iter().flat_map(Fields::strings);
            let ids: Vec<&str> =
                ids.filter(|id| Kind::of(id).map(|kind| kind.noun) == subject.map(|kind| kind.noun)).collect();
            match subject.map(|kind| (kind, cache.get_mut(kind.noun))) {
                Some((kind, _)) if ids.is_empty() || action.starts_with("Replace") => drop(cache.remove(kind.noun)),
                Some((_, cached)) => {
                    cached.into_iter().for_each(|cached| cached.changed.extend(ids.iter().map(|id| id.to_string())))
                }
                None => cache.clear(),
            }
            let side_effects: &[&Kind] = match action {
                "CreateVpc" | "DeleteVpc" => &[TABLE, GROUP],
                "AssociateVpcCidrBlock" | "DisassociateVpcCidrBlock" => &[TABLE],
                "CreateNatGateway" | "DeleteNatGateway" | "AssociateAddress" | "DisassociateAddress" => &[INTERFACE],
                "CreateDefaultVpc" | "CreateDefaultSubnet" => KINDS,
                _ => &[],
            };
            side_effects.iter().for_each(|kind| drop(cache.remove(kind.noun)));
        }
        Ok(answer)
    }

    fn refresh(&mut self, kind: &Kind) -> Result {
        let action = format!("Describe{}", kind.plural);
        let keyed = |item: &Value| (item.text(kind.id_field).to_owned(), item.clone());
        let cached = match self.here.ec2.cache.remove(kind.noun) {
            Some(mut cached) if cached.changed.len() <= SINGLE_READS => {
                for id in std::mem::take(&mut cached.changed) {
                    let answer = found(self.ask("ec2", &action, &json!({format!("{}s", kind.id_field): [id]})))?;
                    cached.items.remove(&id);
                    cached.items.extend(answer.unwrap_or_default().list(kind.plural).iter().map(keyed));
                }
                cached
            }
            _ => {
                let answer = if kind.is_emulated { self.ask("ec2", &action, &json!({}))? } else { Value::Null };
                Cached { items: answer.list(kind.plural).iter().map(keyed).collect(), changed: BTreeSet::new() }
            }
        };
        self.here.ec2.cache.insert(kind.noun, cached);
        if kind.noun == GROUP.noun || kind.noun == RULE.noun {
            self.add_default_rules()?;
        }
        Ok(())
    }

    fn add_default_rules(&mut self) -> Result {
        if self.here.ec2.cache.get(GROUP.noun).is_none_or(|groups| !groups.changed.is_empty()) {
            return self.refresh(GROUP);
        }
        let state = &self.here.ec2;
        let new = state.cache[GROUP.noun].items.iter().filter(|(id, _)| !state.own.contains_key(*id));
        let new: Vec<Value> = new.map(|(_, group)| group.clone()).collect();
        new.iter().try_for_each(|group| rules::add_defaults(self, group))
    }

    fn view(&self, kind: &Kind, id: &str) -> Option<Value> {
        let state = &self.here.ec2;
        let own = state.own.get(id);
        let mut item = state.cache.get(kind.noun)?.items.get(id).or(own.filter(|own| own.has(kind.id_field)))?.clone();
        item.merge(own.unwrap_or(&Value::Null));
        item[kind.tags_field()] = state.tags.get(id).map_or(json!([]), tag_list);
        match kind.noun {
            "SecurityGroup" => rules::complete_group(self, &mut item),
            "RouteTable" => routes::complete_table(self, &mut item),
            "Address" => super::nat::complete_address(self, &mut item),
            _ => {}
        }
        Some(item)
    }

    pub(in crate::cloud) fn all(&mut self, kind: &Kind) -> Result<Vec<Value>> {
        self.refresh(kind)?;
        let emulated = self.here.ec2.cache[kind.noun].items.keys().map(String::as_str);
        let ids: BTreeSet<&str> = emulated.chain(self.own(kind).map(|item| item.text(kind.id_field))).collect();
        Ok(ids.into_iter().filter_map(|id| self.view(kind, id)).collect())
    }

    /// One resource, or the kind's not-found error.
    pub(in crate::cloud) fn one(&mut self, kind: &Kind, id: &str) -> Answer {
        self.refresh(kind)?;
        self.view(kind, id).ok_or_else(|| kind.missing(id))
    }

    /// The resources of a kind that the front holds whole.
    pub(super) fn own<'a>(&'a self, kind: &'a Kind) -> impl Iterator<Item = &'a Value> {
        let from_prefix = self.here.ec2.own.range(kind.prefix.to_owned()..);
        from_prefix
            .take_while(|(id, _)| id.starts_with(kind.prefix))
            .map(|(_, item)| item)
            .filter(|item| item.has(kind.id_field))
    }

    /// The front's own fields of a resource.
    pub(in crate::cloud) fn own_mut(&mut self, id: &str) -> &mut Value {
        self.here.ec2.own.entry(id.into()).or_default()
    }

    pub(in crate::cloud) fn forget(&mut self, id: &str) {
        self.here.ec2.own.remove(id);
        self.here.ec2.tags.remove(id);
    }
}

/// The kind that an action is about.
pub(super) fn subject_of(action: &str) -> Option<&'static Kind> {
    KINDS.iter().copied().filter(|kind| action.contains(kind.noun)).max_by_key(|kind| kind.noun.len())
}

//! What managed and self-managed groups have in common.

use std::collections::BTreeMap;

use eksctl_config::{NodeGroupCommon, TaintEffect};
use eksctl_engine::{Address, Tags};

use super::family::Family;
use crate::build::cluster::ControlPlane;
use crate::build::context::text_of;
use crate::build::identity::NodeNeeds;
use crate::build::network::Network;
use crate::build::{Built, Context, Halt};
use crate::kinds::nodes::{NodeGroup, ScalingGroup, Sizes};
use crate::kinds::nodes_launch::LaunchTemplate;

pub const MANAGED: &str = "managedNodeGroups";
pub const SELF_MANAGED: &str = "nodeGroups";

const CLUSTER_NAME: &str = "alpha.eksctl.io/cluster-name";
const GROUP_NAME: &str = "alpha.eksctl.io/nodegroup-name";
const GROUP_TYPE: &str = "alpha.eksctl.io/nodegroup-type";
const DEFAULT_NODES: u32 = 2;
/// AWS allows 50, and five are those of ownership.
pub const MAX_TAGS: usize = 45;
const MAX_TAG_KEY: usize = 128;

/// What groups are built on.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub network: &'a Network,
    pub cluster: &'a ControlPlane,
    pub needs: &'a NodeNeeds,
}

pub struct Group<'a> {
    pub site: Site<'a>,
    pub config: &'a NodeGroupCommon,
    pub address: Address,
    pub managed: bool,
    pub family: Family,
    /// The name that it was created under. Labels, tags and derived names keep it, so that a rename rolls no node.
    pub first_name: String,
    /// Our launch template, as it stands.
    pub template: Option<LaunchTemplate>,
}

pub fn address(section: &str, group: &NodeGroupCommon) -> Address {
    Address::from(section).child(&group.name)
}

pub fn template_address(group: &Address) -> Address {
    group.child("launchTemplate")
}

/// The value of a tag of ours that records a choice, as last applied to the group.
pub fn recorded(cx: &Context, address: &Address, key: &str) -> Option<String> {
    let managed = cx.snapshot.applied::<NodeGroup>(address).map(|group| group.tags);
    managed.or_else(|| Some(cx.snapshot.applied::<ScalingGroup>(address)?.tags))?.remove(key)
}

impl<'a> Group<'a> {
    pub fn new(cx: &mut Context, site: Site<'a>, section: &str, config: &'a NodeGroupCommon) -> Built<Self> {
        let address = address(section, config);
        let family = Family::named(config.ami_family.as_deref())
            .map_err(|(message, hint)| cx.reject(address.child("amiFamily").as_str(), message, hint))?;
        let first_name = recorded(cx, &address, GROUP_NAME).unwrap_or_else(|| config.name.clone());
        let template = cx.snapshot.pinned(&template_address(&address));
        let group = Self { site, config, address, managed: section == MANAGED, family, first_name, template };
        if family.is_windows() && site.cluster.ipv6 {
            let message = "Windows nodes cannot join an IPv6 cluster";
            return Err(group.reject(cx, "amiFamily", message, "use a Linux family"));
        }
        Ok(group)
    }

    /// Notes an error at one of the group's fields.
    pub fn reject(&self, cx: &mut Context, field: &str, message: impl Into<String>, hint: impl Into<String>) -> Halt {
        cx.reject(self.address.child(field).as_str(), message, hint)
    }

    /// What the names of its parts derive from. A group that moves to the other section has both for a while.
    pub fn purpose(&self) -> String {
        format!("{}-{}", if self.managed { "node" } else { "own-node" }, self.first_name)
    }

    /// The id of the image that the file names.
    pub fn custom_image(&self) -> Option<&'a str> {
        self.config.ami.as_deref().filter(|ami| ami.starts_with("ami-"))
    }

    /// Whether EKS chooses the image and joins the nodes. It has no images of Ubuntu.
    pub fn eks_bootstraps(&self) -> bool {
        self.managed && self.custom_image().is_none() && !matches!(self.family, Family::Ubuntu { .. })
    }

    /// `applied` and `live` are those of the group that this one replaces, should it come to that.
    pub fn sizes(&self, applied: Option<Sizes>, live: Option<Sizes>) -> Sizes {
        let desired_size = self.config.desired_capacity;
        let min_size = self.config.min_size.or(desired_size).unwrap_or(DEFAULT_NODES);
        let max_size = self.config.max_size.unwrap_or(desired_size.unwrap_or(min_size).max(1));
        let is_lowered = desired_size.is_some() && desired_size < applied.and_then(|sizes| sizes.desired_size);
        let inherited_size = live.and_then(|sizes| sizes.desired_size).filter(|_| !is_lowered);
        Sizes { min_size, max_size, desired_size, inherited_size }
    }

    /// Whether a pod with no tolerations can run on it.
    pub fn takes_any_pod(&self) -> bool {
        let is_open = self.config.taints.iter().all(|taint| taint.effect == TaintEffect::PreferNoSchedule);
        is_open && !self.family.is_windows() && self.sizes(None, None).at_creation() > 0
    }

    /// The file's labels, and those that eksctl gives every node, which selectors may rely on.
    pub fn labels(&self, cx: &Context) -> BTreeMap<String, String> {
        let mut labels = self.config.labels.clone();
        labels.insert(GROUP_NAME.to_owned(), self.first_name.clone());
        // A cluster's name can be longer than a label's value.
        labels.extend((cx.name().len() <= 63).then(|| (CLUSTER_NAME.to_owned(), cx.name().to_owned())));
        labels
    }

    /// Each taint's key, and its `value:Effect`.
    pub fn taints(&self) -> impl Iterator<Item = (&'a String, String)> + use<'a> {
        let rest = |value: &Option<String>, effect| format!("{}:{}", value.as_deref().unwrap_or(""), text_of(effect));
        self.config.taints.iter().map(move |taint| (&taint.key, rest(&taint.value, taint.effect)))
    }

    pub fn tags(&self, cx: &Context) -> Tags {
        let mut tags = cx.tags(&self.config.tags);
        let kind = if self.managed { "managed" } else { "unmanaged" };
        let ours = [(CLUSTER_NAME, cx.name()), (GROUP_NAME, &self.first_name), (GROUP_TYPE, kind)];
        tags.extend(ours.map(|(key, value)| (key.to_owned(), value.to_owned())));
        tags
    }

    pub fn instance_tags(&self, cx: &Context) -> Tags {
        let mut tags = self.tags(cx);
        let NodeGroupCommon { instance_name, instance_prefix, .. } = self.config;
        let name = instance_name.clone().unwrap_or_else(|| format!("{}-{}-Node", cx.name(), self.first_name));
        if instance_name.is_some() || instance_prefix.is_some() || !tags.contains_key("Name") {
            let prefix = instance_prefix.as_ref().map(|prefix| format!("{prefix}-")).unwrap_or_default();
            tags.insert("Name".to_owned(), format!("{prefix}{name}"));
        }
        tags.extend((!self.managed).then(|| cluster_tag(cx)));
        tags
    }

    /// What tells the Cluster Autoscaler of the nodes of a group that has none.
    pub fn node_template_tags(&self, cx: &Context) -> Tags {
        let key = |part, key: &str| format!("k8s.io/cluster-autoscaler/node-template/{part}/{key}");
        let labels = self.labels(cx).into_iter().map(|(name, value)| (key("label", &name), value));
        labels.chain(self.taints().map(|(name, rest)| (key("taint", name), rest))).collect()
    }

    pub fn check_tags(&self, cx: &mut Context, tags: &Tags, room: usize) -> Built {
        let hint = "use fewer or shorter tags; with propagateASGTags, each label and taint is a tag too";
        match tags.keys().find(|key| key.chars().count() > MAX_TAG_KEY) {
            Some(key) => Err(self.reject(cx, "tags", format!("the tag {key} is over {MAX_TAG_KEY} characters"), hint)),
            None if tags.len() > room => {
                let message = format!("the group would have {} tags, and there is room for {room}", tags.len());
                Err(self.reject(cx, "tags", message, hint))
            }
            None => Ok(()),
        }
    }
}

/// By which Kubernetes knows an instance or a security group as the cluster's.
pub fn cluster_tag(cx: &Context) -> (String, String) {
    (format!("kubernetes.io/cluster/{}", cx.name()), "owned".to_owned())
}

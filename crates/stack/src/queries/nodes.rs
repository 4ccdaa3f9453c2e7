//! Questions about images, instance types and what a node group names.

use serde::{Deserialize, Serialize};

use crate::Query;

/// The value of one of AWS's public SSM parameters.
#[derive(Serialize, Deserialize)]
pub struct PublicParameter(pub String);

impl Query for PublicParameter {
    type Answer = Option<String>;
}

/// The region's instance types that pass every filter that is set.
#[derive(Default, Serialize, Deserialize)]
pub struct InstanceTypes {
    pub names: Vec<String>,
    pub vcpus: Option<u32>,
    pub memory_mib: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InstanceType {
    pub name: String,
    /// Such as `x86_64` and `arm64`.
    pub architectures: Vec<String>,
    pub current_generation: bool,
    pub gpus: u32,
    pub nvidia: bool,
    pub neuron_devices: u32,
    /// 0 for a type without EFA.
    pub efa_interfaces: u32,
}

impl Query for InstanceTypes {
    type Answer = Vec<InstanceType>;
}

/// The image with this id.
#[derive(Serialize, Deserialize)]
pub struct ExistingImage(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageFacts {
    pub arm: bool,
    pub root_device: String,
}

impl Query for ExistingImage {
    type Answer = Option<ImageFacts>;
}

/// A version of a launch template, or its default one.
#[derive(Serialize, Deserialize)]
pub struct ExistingTemplate {
    pub id: String,
    pub version: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TemplateFacts {
    pub version: String,
    pub has_image: bool,
    pub instance_type: Option<String>,
    pub has_instance_profile: bool,
}

impl Query for ExistingTemplate {
    type Answer = Option<TemplateFacts>;
}

/// Whether EC2 has a key pair of this name.
#[derive(Serialize, Deserialize)]
pub struct KeyPairExists(pub String);

impl Query for KeyPairExists {
    type Answer = bool;
}

/// The ARN of the role in the instance profile with this name.
#[derive(Serialize, Deserialize)]
pub struct ProfileRole(pub String);

impl Query for ProfileRole {
    type Answer = Option<String>;
}

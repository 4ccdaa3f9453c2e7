//! The EKS-optimised images, and the public SSM parameters that name them.

use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Cloud;
use super::eks::SUPPORTED_MINORS;
use crate::error::{Answer, AwsError};
use crate::json::{Fields, hex};

/// A new account has releases 0 and 1; [`Cloud::publish_images`] moves on, up to the last.
pub(super) const FIRST_RELEASE: u32 = 1;
const LAST_RELEASE: u32 = 4;

pub(super) struct Image {
    pub id: String,
    pub release_version: String,
    /// The managed node groups' name for the family; empty for Ubuntu.
    ami_type: String,
    minor: u32,
    release: u32,
    name: String,
    /// The parameter folders for whichever release is newest, and for this one.
    latest_path: String,
    own_path: String,
}

static IMAGES: LazyLock<Vec<Image>> = LazyLock::new(|| {
    let releases = SUPPORTED_MINORS.flat_map(|minor| (0..=LAST_RELEASE).map(move |release| (minor, release)));
    releases.flat_map(|(minor, release)| images_of(minor, release)).collect()
});

fn images_of(minor: u32, release: u32) -> Vec<Image> {
    let (version, day) = (format!("1.{minor}"), 10 + release);
    let mut images = Vec::new();
    let mut add = |ami_type: String, name: String, release_version: &str, latest_path: String, own_path: String| {
        let hash = hex(&Sha256::digest(&name)[..8]);
        let release_version = release_version.into();
        images.push(Image {
            id: format!("ami-0{hash}"),
            release_version,
            ami_type,
            minor,
            release,
            name,
            latest_path,
            own_path,
        });
    };
    for (arch, type_arch, debian_arch) in [("x86_64", "x86_64", "amd64"), ("arm64", "ARM_64", "arm64")] {
        for variant in
            ["standard", "nvidia", "neuron"].into_iter().filter(|variant| (arch, *variant) != ("arm64", "neuron"))
        {
            let name = format!("amazon-eks-node-al2023-{arch}-{variant}-{version}-v202612{day}");
            let folder = format!("eks/optimized-ami/{version}/amazon-linux-2023/{arch}/{variant}");
            let (latest, own) = (format!("{folder}/recommended"), format!("{folder}/{name}"));
            add(
                format!("AL2023_{type_arch}_{}", variant.to_uppercase()),
                name,
                &format!("{version}.0-202612{day}"),
                latest,
                own,
            );
        }
        for variant in ["", "-nvidia", "-fips", "-nvidia-fips"] {
            let (folder, number) =
                (format!("bottlerocket/aws-k8s-{version}{variant}/{arch}"), format!("1.{}.0", 60 + release));
            let ami_type = format!("BOTTLEROCKET_{type_arch}{}", variant.to_uppercase().replace('-', "_"));
            let name = format!("bottlerocket-aws-k8s-{version}{variant}-{arch}-v{number}-5a1db0c5");
            add(
                ami_type,
                name,
                &format!("{number}-5a1db0c5"),
                format!("{folder}/latest"),
                format!("{folder}/{number}"),
            );
        }
        for product in ["eks", "eks-pro"] {
            for (ubuntu, volume) in [("22.04", "gp2"), ("24.04", "gp3"), ("26.04", "gp3")] {
                let serial = format!("202612{day}");
                let path = |serial| {
                    format!(
                        "canonical/ubuntu/{product}/{ubuntu}/{version}/stable/{serial}/{debian_arch}/hvm/ebs-{volume}"
                    )
                };
                let name = format!(
                    "ubuntu-{product}/k8s_{version}/images/hvm-ssd/ubuntu-{ubuntu}-{debian_arch}-server-{serial}"
                );
                add(String::new(), name, &serial, path("current"), path(&serial));
            }
        }
    }
    for (year, edition) in [2019, 2022, 2025].into_iter().flat_map(|year| [(year, "Core"), (year, "Full")]) {
        let family = format!("Windows_Server-{year}-English-{edition}-EKS_Optimized-{version}");
        let (name, path) = (format!("{family}-2026.12.{day}"), format!("ami-windows-latest/{family}"));
        add(
            format!("WINDOWS_{}_{year}_x86_64", edition.to_uppercase()),
            name,
            &format!("{version}-2026.12.{day}"),
            path,
            String::new(),
        );
    }
    images
}

impl Cloud {
    pub(crate) fn publish_images(&mut self) {
        self.image_release = LAST_RELEASE.min(self.image_release + 1);
    }

    fn images(&self) -> impl Iterator<Item = &'static Image> + use<> {
        let newest = self.image_release;
        IMAGES.iter().filter(move |image| image.release <= newest)
    }

    /// The releases of an AMI type for a Kubernetes version, oldest first.
    pub(super) fn releases(&self, ami_type: &str, minor: u32) -> Vec<&'static Image> {
        self.images().filter(|image| image.ami_type == ami_type && image.minor == minor).collect()
    }

    pub(super) fn image_minor(&self, id: &str) -> Option<u32> {
        self.images().find(|image| image.id == id).map(|image| image.minor)
    }

    /// The images as `DescribeImages` gives them; only those with the given ids, if any are given.
    pub(super) fn described_images(&self, ids: &[&str]) -> Vec<Value> {
        self.images().filter(|image| ids.is_empty() || ids.contains(&image.id.as_str())).map(describe).collect()
    }
}

fn describe(image: &Image) -> Value {
    let is_ubuntu = image.ami_type.is_empty();
    let is_windows = image.ami_type.starts_with("WINDOWS");
    let root = if is_ubuntu || is_windows { "/dev/sda1" } else { "/dev/xvda" };
    let disks = match image.ami_type.starts_with("BOTTLEROCKET") {
        true => vec![(root, 2), ("/dev/xvdb", 20)],
        false => vec![(root, if is_windows { 50 } else { 20 })],
    };
    let disk = |(device, size): (&str, u32)| json!({"DeviceName": device, "Ebs": {"VolumeSize": size, "VolumeType": "gp3", "Encrypted": false}});
    json!({
        "ImageId": image.id,
        "Name": image.name,
        "Architecture": if image.name.contains("arm64") { "arm64" } else { "x86_64" },
        "CreationDate": format!("2026-12-{}T00:00:00.000Z", 10 + image.release),
        "OwnerId": if is_ubuntu { "099720109477" } else { "602401143452" },
        "ImageOwnerAlias": "amazon",
        "Platform": is_windows.then_some("windows"),
        "Public": true,
        "State": "available",
        "ImageType": "machine",
        "VirtualizationType": "hvm",
        "RootDeviceType": "ebs",
        "RootDeviceName": root,
        "BlockDeviceMappings": disks.into_iter().map(disk).collect::<Value>(),
    })
}

pub(super) fn asks_for_public(params: &Value) -> bool {
    params.get_text("Name").into_iter().chain(params.texts("Names")).any(|name| name.starts_with("/aws/service/"))
}

pub(super) fn answer_ssm(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    match action {
        "GetParameter" => match parameter(cloud, params.text("Name")) {
            Some(parameter) => Ok(json!({"Parameter": parameter})),
            None => refuse!("ParameterNotFound", "Parameter {} not found.", params.text("Name")),
        },
        "GetParameters" => {
            let (public, own): (Vec<_>, Vec<_>) =
                params.texts("Names").into_iter().partition(|name| name.starts_with("/aws/service/"));
            let request = json!({"Names": own, "WithDecryption": params["WithDecryption"]});
            let answer = if own.is_empty() { Value::Null } else { cloud.ask("ssm", action, &request)? };
            let (mut found, mut invalid) = (answer.list("Parameters").to_vec(), answer.texts("InvalidParameters"));
            for name in public {
                match parameter(cloud, name) {
                    Some(parameter) => found.push(parameter),
                    None => invalid.push(name),
                }
            }
            Ok(json!({"Parameters": found, "InvalidParameters": invalid}))
        }
        _ => Err(AwsError::not_implemented(format!("ssm:{action} for public parameters"))),
    }
}

fn parameter(cloud: &Cloud, name: &str) -> Option<Value> {
    let path = name.strip_prefix("/aws/service/")?;
    let value = cloud.images().find_map(|image| {
        let latest = path.strip_prefix(&image.latest_path).filter(|_| image.release == cloud.image_release);
        let field = latest.or(path.strip_prefix(&image.own_path))?;
        let family = image.ami_type.split('_').next()?;
        match (family, field) {
            ("", "/ami-id") | ("AL2023" | "WINDOWS" | "BOTTLEROCKET", "/image_id") => Some(image.id.clone()),
            ("AL2023" | "WINDOWS", "/release_version") | ("BOTTLEROCKET", "/image_version") => Some(image.release_version.clone()),
            ("AL2023" | "WINDOWS", "/image_name") => Some(image.name.clone()),
            ("AL2023" | "WINDOWS", "") => {
                Some(json!({"schema_version": "2", "image_id": image.id, "image_name": image.name, "release_version": image.release_version}).to_string())
            }
            _ => None,
        }
    })?;
    let arn = format!("arn:{}:ssm:{}::parameter{name}", cloud.partition(), cloud.region);
    Some(
        json!({"Name": name, "Value": value, "Type": "String", "DataType": "text", "Version": cloud.image_release, "ARN": arn}),
    )
}

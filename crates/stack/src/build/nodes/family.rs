//! Operating systems, and the names that EKS and SSM have for their images.

use crate::build::cluster::Minor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    AmazonLinux2023,
    Bottlerocket { fips: bool },
    Ubuntu { pro: bool, year: u8 },
    Windows { year: u16, core: bool },
}

/// What an image must suit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hardware {
    pub arm: bool,
    pub accelerator: Accelerator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accelerator {
    None,
    Nvidia,
    Neuron,
}

impl Hardware {
    /// The plain ones first.
    pub fn all() -> impl Iterator<Item = Self> {
        let accelerators = [Accelerator::None, Accelerator::Nvidia, Accelerator::Neuron].into_iter();
        accelerators.flat_map(|accelerator| [false, true].map(|arm| Self { arm, accelerator }))
    }

    fn by_processor<'a>(self, x86: &'a str, arm: &'a str) -> &'a str {
        if self.arm { arm } else { x86 }
    }

    fn amazon_variant(self) -> &'static str {
        match self.accelerator {
            Accelerator::None => "standard",
            Accelerator::Nvidia => "nvidia",
            Accelerator::Neuron => "neuron",
        }
    }

    /// Bottlerocket's plain image has the Neuron driver.
    fn bottlerocket_variant(self, fips: bool) -> String {
        let nvidia = if self.accelerator == Accelerator::Nvidia { "-nvidia" } else { "" };
        format!("{nvidia}{}", if fips { "-fips" } else { "" })
    }
}

impl Family {
    fn offered() -> impl Iterator<Item = Self> {
        let both = [false, true];
        let ubuntu = [22, 24, 26].into_iter().flat_map(move |year| both.map(|pro| Self::Ubuntu { pro, year }));
        let windows =
            [2019, 2022, 2025].into_iter().flat_map(move |year| both.map(|core| Self::Windows { year, core }));
        [Self::AmazonLinux2023]
            .into_iter()
            .chain(both.map(|fips| Self::Bottlerocket { fips }))
            .chain(ubuntu)
            .chain(windows)
    }

    /// The family of this name in the file, or what is wrong with the name and what to do.
    pub fn named(name: Option<&str>) -> Result<Self, (String, String)> {
        let Some(name) = name else { return Ok(Self::AmazonLinux2023) };
        let retired =
            |instead: &str| (format!("{name} is retired: it has no images for today's EKS"), instead.to_owned());
        Self::offered().find(|family| family.name() == name).ok_or_else(|| match name {
            "AmazonLinux2" => retired("use AmazonLinux2023; it has no bootstrap.sh, and takes a NodeConfig instead"),
            "Ubuntu1804" | "Ubuntu2004" => retired("use Ubuntu2404"),
            "UbuntuPro2004" => retired("use UbuntuPro2404"),
            _ => {
                let names: Vec<_> = Self::offered().map(Self::name).collect();
                (format!("there is no AMI family {name}"), format!("use one of {}", names.join(", ")))
            }
        })
    }

    pub fn name(self) -> String {
        match self {
            Self::AmazonLinux2023 => "AmazonLinux2023".to_owned(),
            Self::Bottlerocket { fips } => format!("Bottlerocket{}", if fips { "Fips" } else { "" }),
            Self::Ubuntu { pro, year } => format!("Ubuntu{}{year}04", if pro { "Pro" } else { "" }),
            Self::Windows { year, core } => format!("WindowsServer{year}{}Container", edition(core)),
        }
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::Windows { .. })
    }

    pub fn is_bottlerocket(self) -> bool {
        matches!(self, Self::Bottlerocket { .. })
    }

    pub fn root_device(self) -> &'static str {
        match self {
            Self::AmazonLinux2023 | Self::Bottlerocket { .. } => "/dev/xvda",
            Self::Ubuntu { .. } | Self::Windows { .. } => "/dev/sda1",
        }
    }

    /// EKS's name for the image, if EKS has it.
    pub fn ami_type(self, hardware: Hardware) -> Option<String> {
        let processor = hardware.by_processor("x86_64", "ARM_64");
        match self {
            Self::AmazonLinux2023 => Some(format!("AL2023_{processor}_{}", hardware.amazon_variant().to_uppercase())),
            Self::Bottlerocket { fips } => {
                let variant = hardware.bottlerocket_variant(fips).to_uppercase().replace('-', "_");
                Some(format!("BOTTLEROCKET_{processor}{variant}"))
            }
            Self::Windows { year, core } => Some(format!("WINDOWS_{}_{year}_x86_64", edition(core).to_uppercase())),
            Self::Ubuntu { .. } => None,
        }
    }

    /// The SSM parameter that holds the id of the newest image.
    pub fn image_parameter(self, hardware: Hardware, version: Minor) -> String {
        let field = if matches!(self, Self::Ubuntu { .. }) { "ami-id" } else { "image_id" };
        format!("{}/{field}", self.folder(hardware, version))
    }

    /// The SSM parameter that holds EKS's name for the newest release. EKS documents none for Windows.
    pub fn release_parameter(self, hardware: Hardware, version: Minor) -> Option<String> {
        let field = match self {
            Self::AmazonLinux2023 => "release_version",
            Self::Bottlerocket { .. } => "image_version",
            Self::Ubuntu { .. } | Self::Windows { .. } => return None,
        };
        Some(format!("{}/{field}", self.folder(hardware, version)))
    }

    fn folder(self, hardware: Hardware, version: Minor) -> String {
        let processor = hardware.by_processor("x86_64", "arm64");
        let path = match self {
            Self::AmazonLinux2023 => {
                let variant = hardware.amazon_variant();
                format!("eks/optimized-ami/{version}/amazon-linux-2023/{processor}/{variant}/recommended")
            }
            Self::Bottlerocket { fips } => {
                format!("bottlerocket/aws-k8s-{version}{}/{processor}/latest", hardware.bottlerocket_variant(fips))
            }
            Self::Ubuntu { pro, year } => {
                let (product, volume) = (if pro { "eks-pro" } else { "eks" }, if year < 24 { "gp2" } else { "gp3" });
                let processor = hardware.by_processor("amd64", "arm64");
                format!("canonical/ubuntu/{product}/{year}.04/{version}/stable/current/{processor}/hvm/ebs-{volume}")
            }
            Self::Windows { year, core } => {
                format!("ami-windows-latest/Windows_Server-{year}-English-{}-EKS_Optimized-{version}", edition(core))
            }
        };
        format!("/aws/service/{path}")
    }
}

fn edition(core: bool) -> &'static str {
    if core { "Core" } else { "Full" }
}

/// The Kubernetes version in the name of an image's parameter.
pub fn version_of(parameter: &str) -> Option<Minor> {
    parameter.split(['/', '-']).find_map(Minor::parse)
}

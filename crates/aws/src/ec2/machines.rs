//! Look-ups of instance types and images.

use aws_sdk_ec2::types::{ArchitectureValues, InstanceTypeInfo};
use eksctl_engine::Fault;
use eksctl_stack::queries::nodes::{ExistingImage, ImageFacts, InstanceType, InstanceTypes};

use super::filter;
use crate::Aws;
use crate::changes::non_empty;
use crate::numbers::unsigned;
use crate::reading::{IfFound, text};

pub async fn instance_types(aws: Aws, query: InstanceTypes) -> Result<Vec<InstanceType>, Fault> {
    let filters = [
        non_empty(query.names).map(|names| filter("instance-type", names)),
        query.vcpus.map(|count| filter("vcpu-info.default-vcpus", [count.to_string()])),
        query.memory_mib.map(|size| filter("memory-info.size-in-mib", [size.to_string()])),
    ];
    let request = aws.ec2().describe_instance_types().set_filters(non_empty(filters.into_iter().flatten().collect()));
    Ok(aws.call(request.into_paginator().items().send().try_collect()).await?.iter().map(instance_type).collect())
}

fn instance_type(info: &InstanceTypeInfo) -> InstanceType {
    let architectures = info.processor_info().map(|processor| processor.supported_architectures()).unwrap_or_default();
    let gpus = info.gpu_info().map(|info| info.gpus()).unwrap_or_default();
    let neurons = info.neuron_info().map(|info| info.neuron_devices()).unwrap_or_default();
    let efa = info.network_info().filter(|network| network.efa_supported == Some(true));
    InstanceType {
        name: text(info.instance_type().map(|name| name.as_str())),
        architectures: architectures.iter().map(ToString::to_string).collect(),
        current_generation: info.current_generation.unwrap_or_default(),
        gpus: gpus.iter().filter_map(|gpu| gpu.count).map(unsigned).sum(),
        nvidia: gpus.iter().any(|gpu| gpu.manufacturer() == Some("NVIDIA")),
        neuron_devices: neurons.iter().filter_map(|device| device.count).map(unsigned).sum(),
        efa_interfaces: efa.map_or(0, |network| {
            let limits = [network.maximum_network_cards, network.efa_info().and_then(|efa| efa.maximum_efa_interfaces)];
            limits.into_iter().flatten().min().map_or(1, unsigned)
        }),
    }
}

pub async fn image(aws: Aws, ExistingImage(id): ExistingImage) -> Result<Option<ImageFacts>, Fault> {
    // By id, since a filter would leave out a deprecated image that can still be launched.
    let answer = match aws.call(aws.ec2().describe_images().image_ids(id).send()).await {
        Err(fault) if fault.is("InvalidAMIID.Malformed") || fault.is("InvalidAMIID.Unavailable") => None,
        result => result.if_found()?,
    };
    Ok(answer.and_then(|answer| answer.images?.pop()).map(|image| ImageFacts {
        arm: image.architecture == Some(ArchitectureValues::Arm64),
        root_device: text(image.root_device_name()),
    }))
}

//! Launch templates. The front keeps their versions, since emulators drop much of a version's data.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::kinds::TEMPLATE;
use super::{Cloud, INVALID, filter};
use crate::error::{Answer, Result};
use crate::json::{Fields, now};

const MAX_USER_DATA: usize = 16_384;

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    check_data(&params["LaunchTemplateData"])?;
    match action {
        "CreateLaunchTemplate" => return create(cloud, params),
        "GetLaunchTemplateData" => return cloud.ask_ec2(action, params),
        "DescribeLaunchTemplateVersions" if !params.has("LaunchTemplateId") && !params.has("LaunchTemplateName") => {
            let aliases = params.texts("Versions");
            require!(
                !aliases.is_empty() && aliases.iter().all(|alias| alias.starts_with('$')),
                "MissingParameter",
                "Without a launch template, only $Latest and $Default can be described."
            );
            let templates =
                cloud.own(TEMPLATE).filter(|template| !cloud.is_unreadable(template.text(TEMPLATE.id_field)));
            let versions = templates.flat_map(|template| aliases.iter().map(|alias| version(template, alias)));
            return filter::select(action, params, "LaunchTemplateVersions", versions.collect::<Result<_>>()?);
        }
        _ => {}
    }
    let mut template = find(cloud, params.get_text("LaunchTemplateId"), params.get_text("LaunchTemplateName"))?;
    let id = template.text(TEMPLATE.id_field).to_owned();
    let answer = match action {
        "DeleteLaunchTemplate" => {
            cloud.ask_ec2(action, &json!({"LaunchTemplateId": id}))?;
            cloud.forget(&id);
            return Ok(json!({"LaunchTemplate": template}));
        }
        "CreateLaunchTemplateVersion" => {
            let source = params.get_text("SourceVersion").map(|source| version(&template, source)).transpose()?;
            let mut data = source.map_or(json!({}), |mut source| source["LaunchTemplateData"].take());
            data.merge(&params["LaunchTemplateData"]);
            add_version(cloud, &mut template, params, data);
            json!({"LaunchTemplateVersion": version(&template, "$Latest")?})
        }
        "ModifyLaunchTemplate" => {
            let default = version(&template, params.get_text("DefaultVersion").unwrap_or("$Default"))?;
            template["DefaultVersionNumber"] = default["VersionNumber"].clone();
            json!({"LaunchTemplate": template})
        }
        "DeleteLaunchTemplateVersions" => delete_versions(&mut template, params),
        _ => return describe_versions(&template, params),
    };
    *cloud.own_mut(&id) = template;
    Ok(answer)
}

fn check_data(data: &Value) -> Result {
    let Ok(user_data) = BASE64_STANDARD.decode(data.text("UserData")) else {
        refuse!("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.");
    };
    require!(
        user_data.len() <= MAX_USER_DATA,
        "InvalidUserData.Malformed",
        "User data is limited to {MAX_USER_DATA} bytes."
    );
    let is_empty = |specification: &Value| specification.list("Tags").is_empty();
    require!(
        !data.list("TagSpecifications").iter().any(is_empty),
        INVALID,
        "Tag specification must have at least one tag"
    );
    Ok(())
}

fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let name = params.text("LaunchTemplateName");
    let is_taken = cloud.own(TEMPLATE).any(|template| template["LaunchTemplateName"] == name);
    require!(!is_taken, "InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
    let answer = cloud.ask_ec2("CreateLaunchTemplate", params)?;
    let id = answer["LaunchTemplate"].text(TEMPLATE.id_field);
    let mut template = json!({
        "LaunchTemplateId": id, "LaunchTemplateName": name, "CreateTime": now(), "CreatedBy": cloud.caller.arn,
        "DefaultVersionNumber": 1, "Versions": [], "VersionsMade": 0,
    });
    add_version(cloud, &mut template, params, params["LaunchTemplateData"].clone());
    *cloud.own_mut(id) = template.clone();
    Ok(json!({"LaunchTemplate": template}))
}

fn add_version(cloud: &Cloud, template: &mut Value, params: &Value, data: Value) {
    let number = template["VersionsMade"].as_u64().unwrap_or_default() + 1;
    let mut version = json!({"VersionNumber": number, "CreateTime": now(), "CreatedBy": cloud.caller.arn, "LaunchTemplateData": data});
    version.copy(template, &["LaunchTemplateId", "LaunchTemplateName"]);
    version.copy(params, &["VersionDescription"]);
    template["Versions"] = template.list("Versions").iter().cloned().chain([version]).collect();
    template.merge(&json!({"LatestVersionNumber": number, "VersionsMade": number}));
}

pub(in crate::cloud) fn find(cloud: &Cloud, id: Option<&str>, name: Option<&str>) -> Answer {
    let mut templates = cloud.own(TEMPLATE);
    match (id, name) {
        (Some(id), None) => {
            templates.find(|template| template[TEMPLATE.id_field] == id).cloned().ok_or_else(|| TEMPLATE.missing(id))
        }
        (None, Some(name)) => match templates.find(|template| template["LaunchTemplateName"] == name) {
            Some(template) => Ok(template.clone()),
            None => refuse!(
                "InvalidLaunchTemplateName.NotFoundException",
                "The specified launch template, with template name {name}, does not exist."
            ),
        },
        _ => refuse!(
            "InvalidParameterCombination",
            "Either provide launch template ID or launch template name, not both."
        ),
    }
}

/// A version by number, `$Latest` or `$Default`.
pub(in crate::cloud) fn version(template: &Value, name: &str) -> Answer {
    let number = match name {
        "$Latest" => template["LatestVersionNumber"].as_u64(),
        "$Default" => template["DefaultVersionNumber"].as_u64(),
        _ => name.parse().ok(),
    };
    let Some(mut version) =
        template.list("Versions").iter().find(|version| version["VersionNumber"].as_u64() == number).cloned()
    else {
        refuse!("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version {name}");
    };
    version["DefaultVersion"] = (version["VersionNumber"] == template["DefaultVersionNumber"]).into();
    Ok(version)
}

fn describe_versions(template: &Value, params: &Value) -> Answer {
    let bound = |field: &str| params.get_text(field).and_then(|number| number.parse().ok());
    let range = bound("MinVersion").unwrap_or(0)..=bound("MaxVersion").unwrap_or(u64::MAX);
    let numbers = template.list("Versions").iter().rev().filter_map(|version| version["VersionNumber"].as_u64());
    let names: Vec<String> = match params.has("Versions") {
        true => params.texts("Versions").into_iter().map(String::from).collect(),
        false => numbers.filter(|number| range.contains(number)).map(|number| number.to_string()).collect(),
    };
    let versions = names.iter().map(|name| version(template, name)).collect::<Result<_>>()?;
    filter::select("DescribeLaunchTemplateVersions", params, "LaunchTemplateVersions", versions)
}

fn delete_versions(template: &mut Value, params: &Value) -> Value {
    let (mut deleted, mut kept) = (Vec::new(), Vec::new());
    for name in params.texts("Versions") {
        let failure = |code: &str, message: &str| json!({"VersionNumber": name.parse::<u64>().ok(), "ResponseError": {"Code": code, "Message": message}});
        match version(template, name) {
            Err(error) => kept.push(failure("launchTemplateVersionDoesNotExist", &error.message)),
            Ok(version) if version.is("DefaultVersion") => {
                kept.push(failure("unexpectedError", "The default version cannot be deleted."))
            }
            Ok(version) => {
                let rest: Vec<Value> = template
                    .list("Versions")
                    .iter()
                    .filter(|other| other["VersionNumber"] != version["VersionNumber"])
                    .cloned()
                    .collect();
                template["LatestVersionNumber"] = rest.last().map(|last| last["VersionNumber"].clone()).into();
                template["Versions"] = rest.into();
                deleted.push(version);
            }
        }
    }
    json!({"SuccessfullyDeletedLaunchTemplateVersions": deleted, "UnsuccessfullyDeletedLaunchTemplateVersions": kept})
}

/// The security groups that a version's data gives its instances.
pub(in crate::cloud) fn security_groups(data: &Value) -> Vec<&str> {
    let on_interfaces = data.list("NetworkInterfaces").iter().flat_map(|interface| interface.texts("Groups"));
    data.texts("SecurityGroupIds").into_iter().chain(on_interfaces).collect()
}

pub(in crate::cloud) fn user_data(data: &Value) -> String {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(data.text("UserData")).unwrap_or_default()).into()
}

//! `kubeconfig` and `token`, which let kubectl work with no AWS CLI.

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use eksctl_engine::state::Identity;
use serde_json::{Map, Value, json};

use super::context::{Context, load};
use crate::failure::{Failure, Outcome};
use crate::files::{folder_of, write_private};
use crate::render::style::inert;
use crate::{PROGRAM, args, console};

const EXEC_API: &str = "client.authentication.k8s.io/v1beta1";

pub async fn token(cx: &Context<'_>, cluster: Option<String>) -> Outcome {
    let (cluster, region) = match (cluster, &cx.common.region, cx.common.files.is_empty()) {
        (Some(cluster), Some(region), true) => (cluster, region.clone()),
        (None, _, false) => {
            load(&cx.common).map(|loaded| (loaded.config.metadata.name, loaded.config.metadata.region))?
        }
        _ => return Err(Failure::new("it is not clear which cluster is meant", "give -f, or --cluster and --region")),
    };
    let (token, expires) = cx.unless_interrupted(cx.backend.token(&cluster, &region, &cx.settings())).await?;
    let status = json!({ "token": token, "expirationTimestamp": format!("{expires:.0}") });
    console::emit_json(&json!({ "apiVersion": EXEC_API, "kind": "ExecCredential", "spec": {}, "status": status }))
}

pub async fn write(cx: &Context<'_>, args: args::Kubeconfig) -> Outcome {
    let state = cx.read(&*cx.own_store().await?).await?;
    let Identity { name, region, account, .. } = &state.stack;
    let Some((server, authority)) = state.outputs.get("endpoint").zip(state.outputs.get("certificateAuthority")) else {
        return Err(Failure::new(format!("the cluster {name} has no endpoint yet"), "apply the config first"));
    };
    let entry = format!("{name}.{region}.{account}");
    let context = args.context.unwrap_or_else(|| entry.clone());
    let entries = [
        ("cluster", &entry, json!({ "server": server, "certificate-authority-data": authority })),
        // Two contexts of one cluster may sign in with different profiles.
        ("user", &context, json!({ "exec": exec(&state.stack, cx.common.profile.as_deref()) })),
        ("context", &context, json!({ "cluster": entry, "user": context })),
    ];
    let path = args.kubeconfig.or_else(default_path);
    let path = path.ok_or_else(|| Failure::new("there is no home folder", "set KUBECONFIG, or pass --kubeconfig"))?;
    edit(&path, |config| {
        config.insert("current-context".to_owned(), context.as_str().into());
        entries.into_iter().try_for_each(|(kind, name, fields)| merge(config, kind, name, fields))
    })
    .map_err(|error| {
        let hint = "it was left as it is; mend it, or choose another file with --kubeconfig";
        Failure::new(format!("cannot update {}: {error}", path.display()), hint)
    })?;
    console::show(&format!("The current context of {} is now {}.\n", inert(path.display()), inert(&context)))
}

fn exec(stack: &Identity, profile: Option<&str>) -> Value {
    let mut args = vec!["token", "--cluster", &stack.name, "--region", &stack.region];
    args.extend(profile.into_iter().flat_map(|profile| ["--profile", profile]));
    let command = env::current_exe().map_or_else(|_| PROGRAM.to_owned(), |path| path.display().to_string());
    let mut exec = json!({ "apiVersion": EXEC_API, "command": command, "args": args, "interactiveMode": "Never" });
    if let Some(profile) = env::var("AWS_PROFILE").ok().filter(|_| profile.is_none()) {
        exec["env"] = json!([{ "name": "AWS_PROFILE", "value": profile }]);
    }
    exec
}

/// The file to which kubectl would add an entry.
fn default_path() -> Option<PathBuf> {
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let listed: Vec<_> = env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty()).collect();
    let chosen = listed.iter().find(|path| path.exists()).or(listed.first()).cloned();
    chosen.or_else(|| Some(env::home_dir()?.join(".kube").join("config")))
}

fn edit(path: &Path, change: impl FnOnce(&mut Map<String, Value>) -> Result<(), String>) -> Result<(), Box<dyn Error>> {
    // A link stays a link.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    fs::create_dir_all(folder_of(path))?;
    // Runs for two clusters at once must not lose each other's entries. Some network file systems have no such lock.
    let _turn = File::open(folder_of(path)).inspect(|folder| _ = folder.lock());
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    // The parser's own message quotes the file, which holds credentials.
    let config: Option<Map<String, Value>> = serde_saphyr::from_str(&text).map_err(|error| match error.location() {
        Some(at) => format!("it is not a kubeconfig: see line {}", at.line()),
        None => "it is not a kubeconfig".to_owned(),
    })?;
    let mut config = config.unwrap_or_default();
    config.entry("apiVersion").or_insert("v1".into());
    if config.entry("kind").or_insert("Config".into()) != "Config" {
        return Err("it is not a kubeconfig: its kind is not Config".into());
    }
    change(&mut config)?;
    Ok(write_private(path, serde_saphyr::to_string(&config)?.as_bytes())?)
}

/// Sets fields of one named entry. Its other fields stay, such as a context's namespace or a cluster's proxy.
fn merge(config: &mut Map<String, Value>, kind: &str, name: &str, fields: Value) -> Result<(), String> {
    let list = config.entry(format!("{kind}s")).or_insert(Value::Null);
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().ok_or_else(|| format!("`{kind}s` is not a list"))?;
    match (list.iter_mut().find(|entry| entry["name"] == name).map(|entry| &mut entry[kind]), fields) {
        (Some(Value::Object(existing)), Value::Object(fields)) => existing.extend(fields),
        (Some(other), fields) => *other = fields,
        (None, fields) => list.push(json!({ "name": name, kind: fields })),
    }
    Ok(())
}

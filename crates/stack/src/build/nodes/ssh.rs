//! The key with which nodes can be logged in to.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use eksctl_engine::{Input, short_hash};

use super::group::Group;
use crate::build::{Built, Context};
use crate::kinds::nodes_launch::KeyPair;
use crate::queries::nodes::KeyPairExists;

/// Far more than any public key takes.
const MAX_FILE: u64 = 16 * 1024;
const MAX_NAME: usize = 255;

pub fn is_allowed(group: &Group) -> bool {
    let ssh = &group.config.ssh;
    ssh.allow.unwrap_or(ssh.public_key.is_some() || ssh.public_key_name.is_some() || ssh.public_key_path.is_some())
}

/// The name of the key pair. As in eksctl, an existing one is installed even while port 22 stays shut.
pub fn key(cx: &mut Context, group: &Group) -> Built<Option<Input>> {
    let ssh = &group.config.ssh;
    if !is_allowed(group) && ssh.public_key_name.is_none() {
        return Ok(None);
    }
    if let Some(name) = &ssh.public_key_name {
        let in_use = group.template.as_ref().is_some_and(|template| template.key_name.as_ref() == Some(name));
        if !in_use && !cx.ask(KeyPairExists(name.clone()))? {
            let message = format!("there is no key pair {name} in {}", cx.account.region);
            return Err(group.reject(cx, "ssh.publicKeyName", message, "import it, or use publicKeyPath"));
        }
        return Ok(Some(name.into()));
    }
    let (field, text) = match &ssh.public_key {
        Some(text) => ("ssh.publicKey", text.clone()),
        None => {
            let usual = || cx.home().join(".ssh/id_rsa.pub");
            let path = ssh.public_key_path.clone().unwrap_or_else(usual);
            let text = read(&path).map_err(|error| {
                let hint = "name a public key file, or use publicKey or publicKeyName";
                group.reject(cx, "ssh.publicKeyPath", format!("cannot read {}: {error}", path.display()), hint)
            })?;
            ("ssh.publicKeyPath", text)
        }
    };
    let Some(public_key) = public_key(&text, group.family.is_windows()) else {
        let hint = "EC2 takes a line of a .pub file: ssh-rsa, or for Linux also ssh-ed25519";
        return Err(group.reject(cx, field, "this is not a public key that EC2 takes", hint));
    };
    let name = cx.derived_name(&format!("{}-{}", group.purpose(), short_hash(&public_key)), MAX_NAME);
    let pair = KeyPair { name, public_key, tags: cx.tags(&group.config.tags) };
    Ok(Some(cx.graph.add(group.address.child("keyPair"), pair).id()))
}

fn read(path: &Path) -> io::Result<String> {
    io::read_to_string(File::open(path)?.take(MAX_FILE))
}

/// The key less its comment. Nothing else of the text goes further, since it may be a private key given by mistake.
fn public_key(text: &str, windows: bool) -> Option<String> {
    let mut words = text.split_whitespace();
    let (algorithm, key) = (words.next()?, words.next()?);
    let is_taken = algorithm == "ssh-rsa" || algorithm == "ssh-ed25519" && !windows;
    (is_taken && BASE64_STANDARD.decode(key).is_ok()).then(|| format!("{algorithm} {key}"))
}

//! The one table of what a reference can name.

/// A list of named items that references can point into.
pub struct Section {
    /// Its path in the file, such as `buckets` or `iam.roles`. An item's address is this and the item's name.
    pub path: &'static str,
    /// What its items offer.
    pub attributes: &'static [Attribute],
    /// Attributes that are secret values.
    pub secret: &'static [&'static str],
    /// The fields that go into the item's own resource. References in these can make a cycle; others cannot.
    pub own_fields: &'static [&'static str],
    /// Whether its items need the VPC, so that data which refers to one could not outlive the VPC.
    pub needs_vpc: bool,
}

/// One value that an item offers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attribute {
    /// Its name in a reference.
    pub name: &'static str,
    /// The output of the resource that holds it. Every resource has `id`.
    pub output: &'static str,
    /// That resource's address below the item's, if it is not the item itself.
    pub part: Option<&'static str>,
    /// A field without which the item does not have it.
    pub needs: Option<&'static str>,
    /// Fields that are on by default. The item does not have it when one of them is `false`.
    pub unless_off: &'static [&'static str],
}

/// An attribute that is the `output` of the resource at the item's address.
const fn attribute(name: &'static str, output: &'static str) -> Attribute {
    Attribute { name, output, part: None, needs: None, unless_off: &[] }
}

impl Attribute {
    const fn of(self, part: &'static str) -> Self {
        Self { part: Some(part), ..self }
    }

    const fn needs(self, field: &'static str) -> Self {
        Self { needs: Some(field), ..self }
    }

    const fn unless_off(self, fields: &'static [&'static str]) -> Self {
        Self { unless_off: fields, ..self }
    }
}

const SECTION: Section = Section { path: "", attributes: &[], secret: &[], own_fields: &[], needs_vpc: false };
const ARN: Attribute = attribute("arn", "arn");

/// Every section that references can point into.
pub const SECTIONS: &[Section] = &[
    Section {
        path: "keys",
        attributes: &[ARN, attribute("id", "id"), attribute("alias", "id").of("alias")],
        own_fields: &["owners", "administrators", "users", "policyStatements"],
        ..SECTION
    },
    Section {
        path: "buckets",
        attributes: &[ARN, attribute("name", "id"), attribute("host", "host")],
        own_fields: &["key"],
        ..SECTION
    },
    Section {
        path: "queues",
        attributes: &[
            ARN,
            attribute("name", "name"),
            attribute("url", "id"),
            attribute("deadLetterARN", "arn").of("deadLetter").needs("deadLetter"),
            attribute("deadLetterURL", "id").of("deadLetter").needs("deadLetter"),
        ],
        own_fields: &["key", "policyStatements"],
        ..SECTION
    },
    Section {
        path: "registries",
        attributes: &[ARN, attribute("name", "id"), attribute("url", "url")],
        own_fields: &["key", "policyStatements"],
        ..SECTION
    },
    Section {
        path: "secrets",
        attributes: &[attribute("arn", "id"), attribute("name", "name")],
        secret: &["value"],
        own_fields: &["key"],
        ..SECTION
    },
    Section {
        path: "fileSystems",
        attributes: &[ARN, attribute("id", "id"), attribute("host", "host")],
        own_fields: &["key"],
        ..SECTION
    },
    Section {
        path: "databases",
        attributes: &[
            ARN,
            attribute("name", "id"),
            attribute("host", "host"),
            attribute("port", "port"),
            attribute("database", "database").needs("database"),
            attribute("username", "username"),
            attribute("resourceID", "resourceId"),
            attribute("secretARN", "secretArn"),
            attribute("securityGroupID", "id").of("securityGroup"),
        ],
        secret: &["appPassword"],
        own_fields: &["key"],
        needs_vpc: true,
    },
    Section {
        path: "caches",
        attributes: &[
            ARN,
            attribute("name", "id"),
            attribute("host", "host"),
            attribute("readerHost", "readerHost"),
            attribute("port", "port"),
            attribute("secretARN", "id").of("authToken").unless_off(&["tls", "auth"]),
            attribute("securityGroupID", "id").of("securityGroup"),
        ],
        own_fields: &["key"],
        needs_vpc: true,
        ..SECTION
    },
    Section {
        path: "iam.users",
        attributes: &[
            ARN,
            attribute("name", "id"),
            attribute("secretARN", "id").of("secret"),
            attribute("accessKeyID", "keyId").of("accessKey"),
        ],
        ..SECTION
    },
    Section { path: "iam.roles", attributes: &[ARN, attribute("name", "id")], own_fields: &["trust"], ..SECTION },
    Section {
        path: "dnsZones",
        attributes: &[
            ARN,
            attribute("id", "id"),
            attribute("domain", "domain"),
            attribute("nameServers", "nameServers"),
        ],
        ..SECTION
    },
];

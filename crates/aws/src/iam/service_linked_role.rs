use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target};
use eksctl_stack::kinds::iam::ServiceLinkedRole;

use crate::Aws;
use crate::reading::each;

pub struct ServiceLinkedRoles(pub Aws);

impl ServiceLinkedRoles {
    async fn read_one(&self, name: &str) -> Result<Option<Live<ServiceLinkedRole>>, Fault> {
        Ok(self.0.call(self.0.iam().get_role().role_name(name).send()).await?.role.map(|role| {
            let service = role.path.trim_start_matches("/aws-service-role/").trim_end_matches('/').to_owned();
            Live::new(name, ServiceLinkedRole { service, name: role.role_name })
        }))
    }
}

impl Driver for ServiceLinkedRoles {
    type Kind = ServiceLinkedRole;

    async fn read(&self, targets: &[Target<ServiceLinkedRole>]) -> Result<Vec<Live<ServiceLinkedRole>>, Fault> {
        each(targets, |target| self.read_one(&target.id)).await
    }

    async fn find(&self, role: &ServiceLinkedRole, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![role.name.clone()])
    }

    async fn create(&self, role: &ServiceLinkedRole, _token: &str) -> Result<String, Fault> {
        match self.0.call(self.0.iam().create_service_linked_role().aws_service_name(&role.service).send()).await {
            Err(fault) if !(fault.is("InvalidInput") && fault.message.contains("has been taken")) => Err(fault),
            _ => Ok(role.name.clone()),
        }
    }

    async fn delete(&self, target: &Target<ServiceLinkedRole>, _: &Deletion) -> Result<(), Fault> {
        Err(Fault::refused(format!("{} serves the whole account, and is never deleted", target.id)))
    }
}

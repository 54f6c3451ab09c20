mod deletion;
mod health;
mod lifecycle;
mod scaling;

use super::Plan;

impl Plan {
    /// The conditions that are true.
    fn holds(&self) -> Vec<&str> {
        self.status.conditions.iter().filter(|it| it.status == "True").map(|it| it.type_.as_str()).collect()
    }

    fn reason(&self, type_: &str) -> &str {
        &self.status.conditions.iter().find(|it| it.type_ == type_).unwrap().reason
    }

    /// What `kubectl get` shows.
    fn message(&self) -> &str {
        &self.status.conditions.iter().find(|it| it.type_ == "Ready").unwrap().message
    }

    fn event_reasons(&self) -> Vec<&str> {
        self.events.iter().map(|event| event.reason.as_str()).collect()
    }

    fn applies(&self, object: &str) -> bool {
        self.apply.iter().any(|manifest| manifest.id.to_string() == object)
    }

    fn deleted(&self) -> Vec<String> {
        self.delete.iter().map(|deletion| deletion.id.to_string()).collect()
    }
}

//! The kinds of value that several parts of a policy have.

use crate::schema::shape;

/// What kustomize appends to a date that has no quotes.
pub const MIDNIGHT: &str = "T00:00:00Z";

shape!(pub Score, { "title": "a number from 0 to 1", "type": "number", "minimum": 0, "maximum": 1 });
shape!(pub Text, { "title": "a string that is not blank", "type": "string", "pattern": "[^ \\t\\r\\n]" });
shape!(pub Day, { "title": "a date such as 2030-01-15", "type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$" });
shape!(pub MonitorName, { "title": "namespace/name", "type": "string", "pattern": "^[a-z0-9-]+/[a-z0-9.-]+$" });
shape!(pub Rate, { "title": "a number that is not negative", "type": "number", "minimum": 0 });

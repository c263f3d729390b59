//! Seeded random repositories, made of the parts on which renderers are known to disagree.

mod application_set;
mod directory;
mod helm;
mod helm_release;
mod kustomize;

use std::cell::RefCell;

use fastrand::Rng;

use super::*;

/// Names whose order as strings is not the order in which a folder is walked.
const FOLDERS: &[&str] = &["", "", "a/", "a/b/", "a-b/", "Z/", ".h/"];
const STEMS: &[&str] = &["a", "b", "site-1", "site-2", "z"];

/// In every file that an edit may change.
const EDITABLE: &str = "before";

struct Maker {
    rng: RefCell<Rng>,
    files: RefCell<BTreeMap<String, String>>,
}

pub fn argo_cd(seed: u64) -> Scenario {
    let maker = Maker::new(seed);
    let definition = match seed % 4 {
        0 => maker.directory(),
        1 => maker.helm(),
        2 => maker.kustomize(),
        _ => maker.application_set(),
    };
    maker.finish(definition)
}

pub fn flux(seed: u64) -> Scenario {
    let maker = Maker::new(seed);
    let definition = maker.flux();
    maker.finish(definition)
}

pub fn helm_release(seed: u64) -> Scenario {
    let maker = Maker::new(seed);
    let definition = maker.helm_release(&format!("seed-{seed}"));
    maker.finish(definition)
}

impl Maker {
    fn new(seed: u64) -> Self {
        Self {
            rng: RefCell::new(Rng::with_seed(seed)),
            files: RefCell::default(),
        }
    }

    fn finish(self, definition: Value) -> Scenario {
        self.write("README.md", "");
        let files = self.files.take();
        let editable: Vec<_> = files
            .iter()
            .filter(|(_, text)| text.contains(EDITABLE))
            .collect();
        let chosen = self.rng.borrow_mut().choice(editable);
        let edit = chosen.map(|(path, text)| (path.clone(), text.replace(EDITABLE, "after")));
        Scenario {
            definition,
            files,
            edit,
        }
    }

    fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.rng.borrow_mut().usize(..choices.len())].clone()
    }

    fn one_in(&self, odds: u32) -> bool {
        self.rng.borrow_mut().u32(..odds) == 0
    }

    fn several<T>(&self, most: usize, make: impl Fn() -> T) -> Vec<T> {
        let count = self.rng.borrow_mut().usize(1..=most);
        (0..count).map(|_| make()).collect()
    }

    /// About one in three of the fields.
    fn some_of(&self, fields: Value) -> Value {
        let Value::Object(fields) = fields else {
            unreachable!()
        };
        fields.into_iter().filter(|_| self.one_in(3)).collect()
    }

    fn write(&self, path: &str, text: impl ToString) {
        self.files
            .borrow_mut()
            .insert(path.to_owned(), text.to_string());
    }

    fn any_path(&self, top: &str, extensions: &[&str]) -> String {
        format!(
            "{top}/{}{}.{}",
            self.pick(FOLDERS),
            self.pick(STEMS),
            self.pick(extensions)
        )
    }

    fn config_map(&self, name: &str, path: &str) -> Value {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"from": format!("{path} {EDITABLE}")}})
    }
}

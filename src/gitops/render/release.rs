//! A Helm release as files and arguments, and the runs of `helm` on it.

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use serde_json::{Value, json};

use super::chart::Chart;
use super::post_render::PostRendering;
use super::tools::Tools;
use crate::git::{Content, File};
use crate::gitops::model::flux::CommonMetadata;
use crate::gitops::model::parse;
use crate::gitops::stop::{Result, Stop, fail, not_rendered};
use crate::manifest::{Source, to_yaml};
use crate::process::{Output, ProcessError, Sandbox};

/// A template that prints the values, in a form that no YAML parser can change.
const PRINT_VALUES: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {json: {{ toJson .Values | b64enc | quote }} } }";

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Release {
    pub chart: Chart,
    /// From the lowest precedence to the highest.
    pub inputs: Vec<ValuesInput>,
    /// Whole arguments that set no value, each starting with `--`.
    pub flags: Vec<String>,
    /// Only Flux has any.
    pub post_rendering: Option<PostRendering>,
    pub common_metadata: CommonMetadata,
    /// The texts among its inputs that come from a Secret.
    pub from_secrets: Vec<String>,
}

/// Something that sets values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ValuesInput {
    /// One of the files that Flux merges, and puts in place of the chart's `values.yaml`.
    Defaults(File),
    File(File),
    Url(String),
    Inline(Content),
    /// The value is escaped for `--set`.
    Parameter {
        name: String,
        value: String,
        is_string: bool,
    },
    FileParameter {
        name: String,
        content: Content,
    },
}

impl Release {
    pub const IS_UPGRADE: &str = "--is-upgrade";

    /// The flags that give a release its name and its namespace.
    pub fn name_flags(name: &str, namespace: &str) -> Result<Vec<String>> {
        // Helm would run it as a template, with access to the environment.
        if name.contains("{{") {
            fail!("its release name {name} is a template");
        }
        Ok(vec![
            format!("--name-template={name}"),
            format!("--namespace={namespace}"),
        ])
    }

    /// Whether any file or value that goes into it passes `test`.
    pub fn any_input(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        let input_passes = |input: &ValuesInput| match input {
            ValuesInput::Defaults(File { content, .. })
            | ValuesInput::File(File { content, .. })
            | ValuesInput::Inline(content)
            | ValuesInput::FileParameter { content, .. } => test(content),
            ValuesInput::Parameter { name, value, .. } => {
                test(format!("{name}={value}").as_bytes())
            }
            ValuesInput::Url(_) => false,
        };
        self.chart
            .unpacked()
            .files
            .values()
            .any(|file| test(&file.content))
            || self.inputs.iter().any(input_passes)
    }

    /// Its manifests, after each post renderer.
    pub fn run(&self, tools: &Tools) -> Result<Output> {
        let mut output = match self.template(tools) {
            Err(Stop::Failed(why)) if self.may_need_its_last_release() => not_rendered!(
                "its chart may look up what it installed, which only the cluster has, and fails as an upgrade without that: {why}"
            ),
            other => other?,
        };
        if let Some(post_rendering) = &self.post_rendering {
            let manifests = Source::decode("the output", &output.stdout)?;
            output.stdout = post_rendering.apply(manifests.text(), tools)?.into();
        }
        Ok(output)
    }

    fn may_need_its_last_release(&self) -> bool {
        let mentions =
            |word: &str| self.any_input(|text| memmem::find(text, word.as_bytes()).is_some());
        self.flags.iter().any(|flag| flag == Self::IS_UPGRADE)
            && mentions(".IsUpgrade")
            && mentions("lookup")
    }

    fn template(&self, tools: &Tools) -> Result<Output> {
        let sandbox = Sandbox::new()?;
        for (path, file) in &self.chart.files {
            sandbox.write(&format!("chart/{path}"), &file.content)?;
        }
        if let Some(defaults) = self.merged_defaults()? {
            sandbox.write("chart/values.yaml", to_yaml(&defaults).as_bytes())?;
        }
        let mut arguments = vec!["template".to_owned(), "chart".to_owned()];
        arguments.extend_from_slice(&self.flags);
        for (index, input) in self.inputs.iter().enumerate() {
            arguments.extend(input.argument(&sandbox, &stand_in(index))?);
        }
        let mut result = tools.helm.run(&sandbox, "", &arguments);
        if let Ok(Output { stderr, .. }) | Err(ProcessError::Failed { stderr, .. }) = &mut result {
            *stderr = self.restore_names(stderr);
        }
        Ok(result?)
    }

    fn merged_defaults(&self) -> Result<Option<Value>> {
        let mut merged = None;
        for input in &self.inputs {
            if let ValuesInput::Defaults(file) = input {
                let merged = merged.get_or_insert(json!({}));
                match parse(&file.origin, &file.content)? {
                    Value::Null => {}
                    values @ Value::Object(_) => merge(merged, values),
                    _ => fail!("the values file {} is not a mapping", file.origin),
                }
            }
        }
        Ok(merged)
    }

    /// The same release, of a chart whose only template prints the values. That lets Helm do the merging.
    pub(super) fn printing_its_values(&self) -> Self {
        let mut chart = self.chart.unpacked().into_owned();
        chart.files.retain(|path, _| {
            ["Chart.yaml", "requirements.yaml", "values.yaml"].contains(&Chart::own_path(path))
        });
        chart
            .files
            .insert("templates/values.yaml".into(), File::new("", PRINT_VALUES));
        Self {
            chart,
            ..self.clone()
        }
    }

    /// Runs a release that [`Self::printing_its_values`] made.
    pub(super) fn printed_values(&self, tools: &Tools) -> Result<Value> {
        let output = self.template(tools)?;
        let printed = parse("helm's output", &output.stdout)?;
        let encoded = printed["data"]["json"]
            .as_str()
            .context("helm printed no values")?;
        let json = BASE64_STANDARD
            .decode(encoded)
            .context("helm printed values that are not base64")?;
        Ok(parse("helm's values", &json)?)
    }

    /// Puts the real names of value files back into a message from Helm.
    fn restore_names(&self, message: &str) -> String {
        let mut message = message.replace("Use --debug flag to render out invalid YAML", "");
        for (index, input) in self.inputs.iter().enumerate() {
            let name = match input {
                ValuesInput::File(file) => &file.origin,
                ValuesInput::Inline(_) => "the inline values",
                _ => continue,
            };
            message = message.replace(&stand_in(index), name);
        }
        message.trim().to_owned()
    }
}

/// As `--set` splits: at each `separator` that no backslash escapes. It drops the backslashes.
pub fn split_escaped(text: &str, separator: char) -> Vec<String> {
    let (mut parts, mut part, mut chars) = (Vec::new(), String::new(), text.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => part.extend(chars.next()),
            _ if c == separator => parts.push(std::mem::take(&mut part)),
            _ => part.push(c),
        }
    }
    parts.push(part);
    parts
}

/// As Flux merges values: mappings merge, and anything else replaces, even a null.
fn merge(weaker: &mut Value, stronger: Value) {
    match (weaker, stronger) {
        (Value::Object(weaker), Value::Object(stronger)) => {
            for (key, value) in stronger {
                merge(weaker.entry(key).or_insert(Value::Null), value);
            }
        }
        (weaker, stronger) => *weaker = stronger,
    }
}

/// The name that Helm knows an input by. Helm splits its flags' values at commas, so no name that a user chose may appear in one.
fn stand_in(index: usize) -> String {
    format!("input-{index}.yaml")
}

impl ValuesInput {
    /// Its argument to Helm. If it needs a file, it writes it as `file`.
    fn argument(&self, sandbox: &Sandbox, file: &str) -> Result<Option<String>> {
        let argument = match self {
            Self::Defaults(_) => return Ok(None),
            Self::File(File { content, .. }) | Self::Inline(content) => {
                sandbox.write(file, content)?;
                format!("--values={file}")
            }
            Self::Url(url) => format!("--values={}", url.replace(',', "%2C").replace('"', "%22")),
            Self::Parameter {
                name,
                value,
                is_string: true,
            } => format!("--set-string={name}={value}"),
            Self::Parameter {
                name,
                value,
                is_string: false,
            } => format!("--set={name}={value}"),
            Self::FileParameter { name, content } => {
                sandbox.write(file, content)?;
                format!("--set-file={name}={file}")
            }
        };
        Ok(Some(argument))
    }
}

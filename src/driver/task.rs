//! One call of one binary, and how its arguments are put together.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::plan::{Folder, Plan};
use crate::formats::sheet::Sample;

pub struct Task {
    pub stage: &'static str,
    pub name: String,
    pub arguments: Vec<OsString>,
    /// The call without its paths: with the inputs' content, this decides the result.
    pub signature: Vec<String>,
    pub inputs: Vec<PathBuf>,
    /// Each with a description if it is one of the results that the run lists at its end.
    pub outputs: Vec<(PathBuf, &'static str)>,
}

impl Task {
    pub fn new(plan: &Plan, stage: &'static str) -> Self {
        let name = stage.to_owned();
        let task =
            Self { stage, name, arguments: Vec::new(), signature: Vec::new(), inputs: Vec::new(), outputs: Vec::new() };
        task.input("config", &plan.settings_file(stage))
    }

    /// Tells it from the other tasks of its stage.
    pub fn called(mut self, word: &str) -> Self {
        self.name = format!("{} {word}", self.name);
        self
    }

    pub fn word(self, word: String) -> Self {
        self.argument(word, Path::new(""))
    }

    fn argument(mut self, prefix: String, path: &Path) -> Self {
        let mut argument = OsString::from(&prefix);
        argument.push(path);
        self.arguments.push(argument);
        self.signature.push(prefix);
        self
    }

    pub fn setting(self, flag: &str, value: &str) -> Self {
        self.word(format!("--{flag}={value}"))
    }

    /// Names the slice for `import-slice`.
    pub fn slice(self, sample: &Sample) -> Self {
        sample
            .subset
            .iter()
            .fold(self.setting("sample", &sample.name), |task, subset| task.setting("subset", &subset.to_string()))
    }

    pub fn input<'a>(self, flag: &str, path: impl Into<Option<&'a PathBuf>>) -> Self {
        path.into().into_iter().fold(self, |task, path| task.prefixed_input(format!("--{flag}="), path))
    }

    fn prefixed_input(mut self, prefix: String, path: &Path) -> Self {
        self.inputs.push(path.to_owned());
        self.argument(prefix, path)
    }

    pub fn output(mut self, flag: &str, path: &Path, description: &'static str) -> Self {
        self.outputs.push((path.to_owned(), description));
        self.argument(format!("--{flag}="), path)
    }

    /// The flag names the parent, in which the stage writes one kind of folder for every slice.
    pub fn outputs_in(mut self, flag: &str, plan: &Plan, kind: Folder) -> Self {
        self.outputs.extend(plan.folders(kind).map(|folder| (folder, "")));
        self.argument(format!("--{flag}="), &plan.request.outdir.join(kind.names().0))
    }

    /// One kind of folder of every slice, each after the flag.
    pub fn each(self, flag: &str, plan: &Plan, kind: Option<Folder>) -> Self {
        kind.into_iter().flat_map(|kind| plan.folders(kind)).fold(self, |task, folder| task.input(flag, &folder))
    }

    /// The same as the operands.
    pub fn folders(self, plan: &Plan, kind: Folder) -> Self {
        self.operands(plan.folders(kind).map(|folder| (String::new(), folder)))
    }

    /// The inputs without a flag, each after its prefix. They come last.
    pub fn operands(self, inputs: impl IntoIterator<Item = (String, PathBuf)>) -> Self {
        inputs.into_iter().fold(self.word("--".to_owned()), |task, (prefix, path)| task.prefixed_input(prefix, &path))
    }
}

//! Errors repeat arguments, and a key may be given where the path of its file belongs.

use std::{env, path::Path};

use vitni::text::looks_secret;

use crate::exit::advise;

/// No printable form of a 256-bit key is shorter.
const SHORTEST_KEY: usize = 40;

/// Our own arguments, which end at `--`, and the variables that stand in for them: each one's name
/// for a person, and its value.
pub(crate) struct Given(Vec<(String, String)>);

impl Given {
    pub(crate) fn new(arguments: &[String]) -> Self {
        let own = arguments.iter().take_while(|argument| *argument != "--");
        let values = own.map(|argument| match argument.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") && !flag.starts_with("---") => value,
            _ => argument,
        });
        let values = (1..).zip(values).map(|(at, value)| (format!("argument {at}"), value.into()));
        let variables = ["VITNI_KEY", "VITNI_KEYS"].into_iter();
        Self(
            values
                .chain(variables.filter_map(|it| Some((it.into(), env::var(it).ok()?))))
                .collect(),
        )
    }

    /// Stops a key of a known form before it can be signed, or become the name of a file.
    pub(crate) fn refuse_keys(&self) -> anyhow::Result<()> {
        if self.0.iter().any(|(_, value)| looks_secret(value) && !Path::new(value).exists()) {
            return Err(advise(
                "a key was given where the path of its file belongs",
                "Save it in a file, and give that file's path.",
            ));
        }
        Ok(())
    }

    /// Takes out of an error whatever could be a key of any other form.
    pub(crate) fn withhold(&self, mut message: String) -> String {
        for (name, value) in self.0.iter().filter(|(_, value)| could_be_key(value)) {
            let stand_in = format!("[{name}, not repeated in case it is a secret]");
            // A file that cannot be read, a value that clap refuses, and clap's tip about it.
            for (before, after) in [(" ", ": "), ("'", "'"), (" ", "'")] {
                let [from, to] = [value, &stand_in].map(|text| format!("{before}{text}{after}"));
                message = message.replace(&from, &to);
            }
        }
        message
    }
}

/// Whether enough of it names nothing that exists, and it does not end as a file's name does.
fn could_be_key(value: &str) -> bool {
    let path = Path::new(value);
    let is_extension =
        |it: &str| it.len() <= 10 && it.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    let has_extension = path.extension().and_then(|it| it.to_str()).is_some_and(is_extension);
    let existing = || path.ancestors().find(|it| it.exists()).map_or(0, |it| it.as_os_str().len());
    !has_extension && value.len() - existing() >= SHORTEST_KEY
}

//! Command-line handling for the examples.

use std::error::Error;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::str::FromStr;

/// What an example returns.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The command line. Take the options, then call [`Self::finish`].
pub struct Arguments {
    rest: pico_args::Arguments,
    usage: &'static str,
}

impl Arguments {
    /// The first argument, unless it is an option.
    pub fn subcommand(&mut self) -> Option<String> {
        self.rest.subcommand().ok().flatten()
    }

    /// Whether `name` was given.
    pub fn flag(&mut self, name: &'static str) -> bool {
        self.rest.contains(name)
    }

    /// The value given for `name`.
    pub fn value<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> Outcome<Option<T>> {
        self.rest.opt_value_from_str(name).map_err(|error| format!("{name}: {error}").into())
    }

    /// The `N` arguments that are not options. Anything else is an error.
    pub fn finish<const N: usize>(self) -> Outcome<[OsString; N]> {
        let Self { rest, usage } = self;
        let rest = rest.finish();
        let is_option = |argument: &&OsString| argument.to_string_lossy().starts_with('-');
        if let Some(extra) = rest.iter().find(is_option).or(rest.get(N)) {
            return Err(format!("unexpected argument {extra:?}; usage: {usage}").into());
        }
        rest.try_into().map_err(|_| format!("an argument is missing; usage: {usage}").into())
    }
}

/// Runs an example with its arguments and standard output, and turns an error into one line.
pub fn run(
    usage: &'static str,
    example: impl FnOnce(Arguments, &mut dyn Write) -> Outcome,
) -> ExitCode {
    let mut arguments = Arguments { rest: pico_args::Arguments::from_env(), usage };
    let mut out = BufWriter::new(io::stdout());
    let result = match arguments.flag("--help") || arguments.flag("-h") {
        true => writeln!(out, "usage: {usage}").map_err(Into::into),
        false => example(arguments, &mut out),
    };
    let Err(error) = result.and_then(|()| Ok(out.flush()?)) else {
        return ExitCode::SUCCESS;
    };
    // A reader such as `head` may stop early.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", error.to_string().replace(['\n', '\r'], " "));
    ExitCode::FAILURE
}

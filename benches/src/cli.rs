//! What the binaries' command lines share.

use std::error::Error;
use std::process::ExitCode;

use pico_args::Arguments;

/// A value, or a message for the user.
pub type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// Answers `--help`, or calls `main` and prints its error on one line.
pub fn run(usage: &str, main: fn(Arguments) -> Fallible) -> ExitCode {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{usage}");
    } else if let Err(error) = main(arguments) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// The positional arguments, once the valid `options` have been taken out.
pub fn positional(arguments: Arguments, options: &str) -> Fallible<Vec<String>> {
    let rest: Vec<String> =
        arguments.finish().iter().map(|word| word.to_string_lossy().into()).collect();
    match rest.iter().find(|word| word.starts_with('-')) {
        Some(word) => Err(format!("unknown or repeated option `{word}`; use {options}").into()),
        None => Ok(rest),
    }
}

/// Fails unless each of `names` is one of the `valid` names of a `kind` of thing.
pub fn check_names(kind: &str, names: &[String], valid: &[&str]) -> Fallible {
    match names.iter().find(|name| !valid.contains(&name.as_str())) {
        Some(name) => Err(format!("unknown {kind} `{name}`; use {}", valid.join(", ")).into()),
        None => Ok(()),
    }
}

/// Whether `name` is among `names`. Naming nothing selects everything.
pub fn selects(names: &[String], name: &str) -> bool {
    names.is_empty() || names.iter().any(|given| given == name)
}

/// The comma-separated values of `option`; none if it is absent.
pub fn list(arguments: &mut Arguments, option: &'static str) -> Fallible<Vec<String>> {
    let text: Option<String> = arguments.opt_value_from_str(option)?;
    Ok(text.iter().flat_map(|text| text.split(',')).map(String::from).collect())
}

/// The positive number after `--rounds`, or `default`.
pub fn rounds(arguments: &mut Arguments, default: usize) -> Fallible<usize> {
    let text: Option<String> = arguments.opt_value_from_str("--rounds")?;
    text.map_or(Ok(default), |text| at_least(1, "--rounds", &text))
}

/// The numbers after `--sizes`, none of them under `least`, or `default`.
pub fn sizes(arguments: &mut Arguments, least: usize, default: &[usize]) -> Fallible<Vec<usize>> {
    let given = list(arguments, "--sizes")?;
    if given.is_empty() {
        return Ok(default.to_vec());
    }
    given.iter().map(|text| at_least(least, "--sizes", text)).collect()
}

fn at_least(least: usize, option: &str, text: &str) -> Fallible<usize> {
    let number = text.parse().ok().filter(|&number| number >= least);
    number.ok_or_else(|| format!("{option} takes whole numbers from {least}, not `{text}`").into())
}

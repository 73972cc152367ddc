//! The binaries and the readers on whole files. Unit tests lie beside the code, and `tests/python` has the
//! comparisons with other packages.

mod bad_input;
mod counting;
mod driver;
mod fuzz;
mod settings;
mod support;
mod typed_files;

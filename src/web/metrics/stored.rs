//! Future timestamps in stored data.

use super::Exposition;
use crate::stored::Report;

pub fn write(_out: &mut Exposition, _report: &Report) {}

//! Moves one process's wall clock, by a library that is loaded before libc.

use std::process::Command;

use super::*;

const SOURCE: &str = r#"
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) {
    char seconds[32] = {0};
    int file = open(OFFSET, O_RDONLY);
    if (read(file, seconds, sizeof seconds - 1) > 0) time->tv_sec += atol(seconds);
    close(file);
  }
  return result;
}
"#;

pub struct Skew(Folder);

impl Skew {
    pub fn new() -> Self {
        let folder = Folder::with(&[("skew.c", SOURCE), ("offset", "0")]);
        let offset = format!("-DOFFSET={:?}", folder.path("offset"));
        let mut compile = folder.command("cc", "-shared -fPIC -o skew.so skew.c");
        compile.arg(offset).run().exits(0);
        Self(folder)
    }

    pub fn apply_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("LD_PRELOAD", self.0.path("skew.so"))
    }

    pub fn set_hours(&self, hours: i64) {
        self.0.write("next", (hours * 3600).to_string());
        std::fs::rename(self.0.path("next"), self.0.path("offset")).unwrap();
    }
}

//! Where commands come from: a terminal, with editing and history, or a script.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::{env, fs};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::failure::{Failure, Result};

const PROMPT: &str = "(genlab) ";

pub struct Input {
    /// `None` for a script.
    editor: Option<DefaultEditor>,
    lines_read: usize,
    /// The commands so far.
    pub history: Vec<String>,
}

fn history_file() -> Option<PathBuf> {
    let state =
        env::var_os("XDG_STATE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("genlab");
    fs::create_dir_all(&folder).ok().map(|()| folder.join("debug-history"))
}

impl Input {
    pub fn new() -> Result<Self> {
        let mut editor = io::stdin()
            .is_terminal()
            .then(DefaultEditor::new)
            .transpose()
            .map_err(Failure::input)?;
        if let Some(editor) = &mut editor {
            _ = history_file().map(|file| editor.load_history(&file));
        }
        Ok(Self { editor, lines_read: 0, history: Vec::new() })
    }

    pub fn is_script(&self) -> bool {
        self.editor.is_none()
    }

    /// What to put before the message about a bad command.
    pub fn place(&self) -> String {
        if self.is_script() { format!("<stdin>:{}: ", self.lines_read) } else { String::new() }
    }

    /// The next command. At a terminal, an empty line repeats the last one.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        while let Some(line) = self.read()? {
            self.lines_read += 1;
            let line = line.trim_start_matches('\u{feff}');
            let command = line.split('#').next().unwrap_or_default().trim();
            if !command.is_empty() {
                self.history.push(command.to_owned());
            } else if self.is_script() || !line.is_empty() || self.history.is_empty() {
                continue;
            }
            return Ok(self.history.last().cloned());
        }
        Ok(None)
    }

    fn read(&mut self) -> Result<Option<String>> {
        let Some(editor) = &mut self.editor else {
            let line =
                io::stdin().lock().split(b'\n').next().transpose().map_err(Failure::input)?;
            if line.as_ref().is_some_and(|line| line.contains(&0)) {
                return Err(Failure::input(
                    "<stdin>: a script must be UTF-8, and this may be UTF-16",
                ));
            }
            return Ok(line.map(|line| String::from_utf8_lossy(&line).into_owned()));
        };
        match editor.readline(PROMPT) {
            Ok(line) => {
                // A history that cannot be kept is no reason to stop.
                _ = editor.add_history_entry(&line);
                _ = history_file().map(|file| editor.append_history(&file));
                Ok(Some(line))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(" ".into())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(Failure::input(error)),
        }
    }
}

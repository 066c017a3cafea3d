//! Opening a window, with the options that every windowed example has.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::rc::Rc;

use macroquad::prelude::*;

use crate::{Arguments, Outcome};

/// The window's size in pixels.
pub const SIZE: (f32, f32) = (960.0, 600.0);

/// `--frames N` and `--screenshot FILE`.
pub struct WindowOptions {
    /// After how many frames to stop.
    pub frames: Option<NonZeroU32>,
    /// Where to save the last frame.
    pub screenshot: Option<String>,
}

impl WindowOptions {
    /// Takes the options from the command line. A screenshot alone stops after 120 frames.
    pub fn parse(arguments: &mut Arguments) -> Outcome<Self> {
        let frames = arguments.value("--frames")?;
        let screenshot: Option<String> = arguments.value("--screenshot")?;
        if let Some(path) = &screenshot {
            if Path::new(path)
                .extension()
                .is_none_or(|extension| !extension.eq_ignore_ascii_case("png"))
            {
                return Err(format!("--screenshot: {path:?} must end in .png").into());
            }
            let folder = Path::new(path).parent().filter(|folder| !folder.as_os_str().is_empty());
            if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
                return Err(format!("--screenshot: there is no folder {folder:?}").into());
            }
        }
        Ok(Self { frames: frames.or(screenshot.as_ref().and(NonZeroU32::new(120))), screenshot })
    }

    /// Opens the window, calls `set_up`, and calls what that returns to draw each frame.
    /// `without_display` says what to do where no window can open.
    pub fn run<Frame: FnMut() -> Outcome>(
        self,
        title: &str,
        without_display: &str,
        set_up: impl FnOnce() -> Outcome<Frame> + 'static,
    ) -> Outcome {
        let no_window =
            |why: &str| format!("cannot open a window: {why}; {without_display}").into();
        if cfg!(target_os = "linux")
            && std::env::var_os("DISPLAY").is_none_or(|name| name.is_empty())
        {
            return Err(no_window("there is no display"));
        }
        let config = Conf {
            window_title: title.into(),
            window_width: SIZE.0 as i32,
            window_height: SIZE.1 as i32,
            window_resizable: false,
            ..Conf::default()
        };
        // macroquad panics if it cannot open the window, so stay quiet until it has.
        let usual_hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let outcome = Rc::new(RefCell::new(None));
        let shared = outcome.clone();
        let game = async move {
            panic::set_hook(usual_hook);
            shared.replace(Some(Ok(())));
            let result = self.draw_frames(set_up).await;
            shared.replace(Some(result));
        };
        let ran =
            panic::catch_unwind(AssertUnwindSafe(|| macroquad::Window::from_config(config, game)));
        match (outcome.take(), ran) {
            (None, _) => Err(no_window("the display did not answer, or has no OpenGL")),
            (Some(_), Err(panic)) => panic::resume_unwind(panic),
            (Some(outcome), Ok(())) => outcome,
        }
    }

    async fn draw_frames<Frame: FnMut() -> Outcome>(
        self,
        set_up: impl FnOnce() -> Outcome<Frame>,
    ) -> Outcome {
        let mut draw = set_up()?;
        for frame in 1u64.. {
            draw()?;
            if self.frames.is_some_and(|last| frame == u64::from(last.get()))
                || is_key_pressed(KeyCode::Escape)
            {
                break;
            }
            next_frame().await;
        }
        if let Some(path) = &self.screenshot {
            // `export_png` panics on a path that it cannot write.
            std::fs::write(path, []).map_err(|error| format!("cannot write {path:?}: {error}"))?;
            let mut image = get_screen_data();
            image.get_image_data_mut().iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
            image.export_png(path);
        }
        Ok(())
    }
}

/// Writes a line of text across the top of the window.
pub fn caption(text: &str) {
    draw_rectangle(0.0, 0.0, SIZE.0, 32.0, Color::new(0.0, 0.0, 0.0, 0.85));
    draw_text(text, 10.0, 22.0, 24.0, WHITE);
}

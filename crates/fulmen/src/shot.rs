//! A [`Shot`] is a checked scene with its set loaded. It gives the scene's frames, its events and its camera.
//!
//! The *set* is the scene's objects. A *moment* is a frame, or the one sample of a *still*, which is a scene with no
//! range of frames. A *recipe* is the copy of the scene that a baked file holds, from which it can be baked again. A
//! *layer* is the curves and lights of one lightning effect on one frame.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use fulmen_geo::{Camera, Collider, Pose};
use fulmen_render::MatteSource;
use fulmen_sim::{Blame, EffectInfo, Moment};
use glam::{DAffine3, DVec3};

use crate::models::InputHash;
use crate::scene::{Resolved, Scene};
use crate::set::{Set, adopt_rate};
use crate::settings::{self, AimedCamera, Partition, SceneCamera};
use crate::simplify::simplify;
use crate::{Curves, Event, Frame, FrameRange, Layer, Result, Session};

/// A checked scene with its set loaded, from [`Scene::open`](crate::Scene::open).
///
/// A frame depends on the scene and its number alone, so frames may be asked for in any order and from any thread.
///
/// ```
/// let text = "frames = '1001-1024'\n[[strike]]\nfrom = [0, 0, 100]\nto = [10, 0, 0]\nframe = 1012\nsteps = 64";
/// let shot = fulmen::Scene::parse(text, ".")?.open(&fulmen::Session::new())?;
/// assert_eq!(shot.events(None)?[0].frame, 1012);
/// assert!(shot.frame(Some(1001))?.layers[0].curves.is_empty());
/// # Ok::<(), fulmen::Error>(())
/// ```
pub struct Shot {
    pub(crate) scene: Resolved,
    pub(crate) sim: fulmen_sim::Simulation,
    pub(crate) session: Session,
    /// The folder that the scene's paths are relative to.
    pub(crate) folder: PathBuf,
    /// Every file that was read.
    pub(crate) inputs: Vec<PathBuf>,
    /// A hash of each object's files, by the object's name.
    pub(crate) hashes: BTreeMap<String, InputHash>,
    /// Whether the files that it writes hold their recipe and Fulmen's version.
    pub(crate) is_signed: bool,
    /// Whether the images in `render.matte` hold the matte in their alpha or as white on black. It is `None` until
    /// their sequence has been scanned.
    pub(crate) matte_source: Mutex<Option<MatteSource>>,
}

impl Scene {
    /// The value of every setting, after defaults, presets and changes have been applied.
    ///
    /// Models are opened only to find their frame rate, in a scene that gives no `fps`.
    pub fn settings(&self) -> Result<settings::Scene> {
        Ok(adopt_rate(self.resolve()?, &self.folder, &Session::new())?.settings)
    }

    /// Checks the scene and loads its set. Nothing is grown until a frame needs it.
    pub fn open(&self, session: &Session) -> Result<Shot> {
        let mut resolved = adopt_rate(self.resolve()?, &self.folder, session)?;
        let set = Set::load(self, &resolved, session)?;
        resolved.drop_idle_settings(&set.objects)?;
        Shot::new(resolved, set, self.folder.clone(), session)
    }
}

impl Shot {
    fn new(scene: Resolved, set: Set, folder: PathBuf, session: &Session) -> Result<Self> {
        let Set { objects, files, hashes } = set;
        let sim = fulmen_sim::Simulation::new(&scene.settings, objects, session.cancel.clone());
        let sim = sim.map_err(|error| scene.explain(error))?;
        let shot = Self {
            inputs: [&scene.files[..], &files].concat(),
            scene,
            sim,
            session: session.clone(),
            folder,
            hashes,
            is_signed: true,
            matte_source: Mutex::default(),
        };
        shot.check_hashes()?;
        // A camera that cannot be used is reported now, and not after the first frames have been written.
        shot.camera(shot.first_moment())?;
        Ok(shot)
    }

    /// Refuses a scene from a recipe if one of its model files has changed since the bake, by the object's `hash`
    /// setting.
    fn check_hashes(&self) -> Result<()> {
        for (name, object) in &self.settings().objects {
            let Some(stored_hash) = &object.hash else { continue };
            let present_hash = self.hashes.get(name).map(|hash| hash.like(stored_hash)).transpose()?;
            if present_hash.as_ref() != Some(stored_hash) {
                let model = object.file.as_deref().unwrap_or("the object");
                let cause =
                    format!("{model} has changed since this recipe was baked; remove `hash` to use it as it is");
                return Err(self.scene.top.error(&format!("objects.{name}.hash"), cause));
            }
        }
        Ok(())
    }

    /// Leaves the recipe and Fulmen's version out of the written files, so that a test can hash only what was baked.
    #[doc(hidden)]
    #[must_use]
    pub fn unsigned(self) -> Self {
        Self { is_signed: false, ..self }
    }

    /// The value of every setting. Defaults that depend on the range of frames are filled in.
    pub fn settings(&self) -> &settings::Scene {
        self.sim.scene()
    }

    /// The description of each effect, in the order of the layers.
    pub fn effects(&self) -> impl Iterator<Item = &EffectInfo> {
        self.sim.effects()
    }

    /// Warnings of what is allowed but probably not meant, such as a setting with no effect, or an effect that the shot
    /// never shows.
    pub fn warnings(&self) -> Vec<String> {
        [self.unused_settings(), &self.sim.warnings()].concat()
    }

    /// The [`warnings`](Shot::warnings) about settings that were written and have no effect. Each names its file and
    /// line.
    pub fn unused_settings(&self) -> &[String] {
        &self.scene.warnings
    }

    /// The curves and lights of a frame, or with `None` of a still, in world space, which is Z-up.
    pub fn frame(&self, frame: Option<i32>) -> Result<Frame> {
        match (frame, &self.settings().frames) {
            (None, Some(frames)) => Err(self.scene.top.error("frames", format!("name one frame of {frames}"))),
            (None, None) => self.frame_at(Moment::Still),
            (Some(frame), _) => {
                // The number is parsed as a range of one frame, so that it gets the same limits and errors as any
                // range.
                let range = frame.to_string().parse().map_err(crate::Error::input)?;
                self.frame_at(self.moments(Some(&range))?[0])
            }
        }
    }

    /// The strokes, hits and pulses that start on these frames, or with `None` in the whole shot, in order of time.
    pub fn events(&self, frames: Option<&FrameRange>) -> Result<Vec<Event>> {
        self.events_at(&self.moments(frames)?)
    }

    /// The shot's first frame, or the still.
    pub(crate) fn first_moment(&self) -> Moment {
        self.settings().frames.as_ref().map_or(Moment::Still, |frames| Moment::Frame(frames.first()))
    }

    /// Whether an `error` says that the scene is impossible at a moment, and that moment is before the shot.
    pub(crate) fn fails_before_first_frame(&self, moment: Moment, error: &crate::Error) -> bool {
        matches!(error, crate::Error::Input(_)) && number(moment) < number(self.first_moment())
    }

    /// The moments of the frames in `task`, such as those of `--frames`, or with `None` of the whole shot.
    pub(crate) fn moments(&self, task: Option<&FrameRange>) -> Result<Vec<Moment>> {
        match (&self.settings().frames, task) {
            (None, None) => Ok(vec![Moment::Still]),
            (None, Some(task)) => Err(self.scene.top.error(
                "frames",
                format!(
                    "the scene is a still, so it has no frame {}; give it a range such as \"1001-1048\"",
                    task.first()
                ),
            )),
            (Some(shot), task) => Ok(task.unwrap_or(shot).as_slice().iter().copied().map(Moment::Frame).collect()),
        }
    }

    /// The curves and lights of a moment, simplified and split into layers as the scene's `output` table asks.
    pub(crate) fn frame_at(&self, moment: Moment) -> Result<Frame> {
        self.finish_frame(self.sim.frame(moment), moment)
    }

    /// Simplifies and splits the frame that the simulation has `made` for a moment, or explains why it failed.
    pub(crate) fn finish_frame(&self, made: fulmen_sim::Result<Frame>, moment: Moment) -> Result<Frame> {
        self.session.check()?;
        let explain = |error| self.scene.explain(error);
        let mut frame = made.map_err(explain)?;
        simplify(&self.sim, &mut frame, moment).map_err(explain)?;
        Ok(self.partitioned(frame))
    }

    /// Splits a frame's layers as `output.partition` asks.
    fn partitioned(&self, frame: Frame) -> Frame {
        let output = &self.settings().output;
        match output.partition {
            Partition::None => frame,
            Partition::BranchDepth => {
                let layers = frame.layers.iter().flat_map(|layer| split_by_depth(layer, output.depths as i32));
                Frame { layers: layers.collect() }
            }
        }
    }

    /// The layers that every frame has, with their colours at a moment and nothing else in them.
    pub(crate) fn dark_frame(&self, moment: Moment) -> Frame {
        let layer = |effect: &EffectInfo| Layer {
            name: effect.name.clone(),
            colours: effect.colours(number(moment).map(f64::from)),
            ..Layer::default()
        };
        self.partitioned(Frame { layers: self.effects().map(layer).collect() })
    }

    /// The names of the layers that may have glows, which are the soft lights inside a cloud.
    pub(crate) fn glowing_layers(&self) -> Vec<String> {
        let suffix = if self.settings().output.partition == Partition::None { "" } else { "_depth0" };
        self.effects().filter(|effect| effect.has_glows).map(|effect| format!("{}{suffix}", effect.name)).collect()
    }

    /// The events of one or more moments, which are in order.
    pub(crate) fn events_at(&self, moments: &[Moment]) -> Result<Vec<Event>> {
        self.sim.events_of(moments).map_err(|error| self.scene.explain(error))
    }

    /// The frame at which the scene's objects and camera are evaluated for a moment. That is the moment's own frame, or
    /// for a still the frame that its lightning was grown on.
    pub(crate) fn pose_frame(&self, moment: Moment) -> f64 {
        self.sim.set_frame(moment)
    }

    /// An object's geometry on a frame. An error blames the setting `key`.
    pub(crate) fn pose(&self, key: &str, name: &str, frame: f64) -> Result<Arc<Pose>> {
        self.sim.world().pose(name, frame).blame(key).map_err(|error| self.scene.explain(error))
    }

    /// An object's geometry on a frame, indexed for distance and crossing queries.
    pub(crate) fn collider(&self, name: &str, frame: f64) -> Result<Arc<Collider>> {
        let collider = self.sim.world().indexed(name, frame).blame(&*format!("objects.{name}"));
        collider.map_err(|error| self.scene.explain(error))
    }

    /// The lowest and highest corners of the box round an object's surface, unless it is empty or has no limit.
    pub(crate) fn bounds(&self, name: &str, moment: Moment) -> Result<Option<[DVec3; 2]>> {
        Ok(self.collider(name, self.pose_frame(moment))?.bounds())
    }

    /// The scene's camera at a moment, if it has one.
    pub(crate) fn camera(&self, moment: Moment) -> Result<Option<Camera>> {
        self.camera_at(self.pose_frame(moment))
    }

    /// The scene's camera on a frame, which may have a fraction.
    pub(crate) fn camera_at(&self, frame: f64) -> Result<Option<Camera>> {
        match &self.settings().camera {
            None => Ok(None),
            Some(SceneCamera::Object(name)) => self.camera_of_object(name, frame).map(Some),
            Some(SceneCamera::Aimed(aimed)) => self.aimed_camera(aimed, frame).map(Some),
        }
    }

    /// The camera that an object's file holds, with the changes to its lens that the object's settings ask for.
    fn camera_of_object(&self, name: &str, frame: f64) -> Result<Camera> {
        let Some(mut camera) = self.pose("camera", name, frame)?.camera else {
            return Err(self.scene.top.error("camera", format!("the object `{name}` holds no camera")));
        };
        if let Some(object) = self.settings().objects.get(name) {
            let lens = &mut camera.lens;
            lens.fit = object.sensor_fit.map_or(lens.fit, Into::into);
            lens.pixel_aspect = object.pixel_aspect.unwrap_or(lens.pixel_aspect);
            lens.overscan = object.overscan.map_or(lens.overscan, |on_each_side| [on_each_side; 4]);
        }
        if !camera.lens.is_sound() {
            return Err(self.scene.top.error("camera", format!("the sensor of `{name}` has no height to fit")));
        }
        Ok(camera)
    }

    /// A camera that is typed in the scene. It stands at `from`, looks at `to`, and keeps the horizon level.
    fn aimed_camera(&self, aimed: &AimedCamera, frame: f64) -> Result<Camera> {
        let up_axis = self.sim.world().up;
        let position = aimed.from.at(frame, up_axis);
        let aim = aimed.to.at(frame, up_axis);
        // A camera looks along its own negative Z axis.
        let Some(back) = (position - aim).try_normalize() else {
            return Err(self.scene.top.error("camera", "`from` and `to` are one point"));
        };
        let right = DVec3::Z.cross(back).normalize_or(DVec3::X);
        let up = back.cross(right);
        Ok(Camera { to_world: DAffine3::from_cols(right, up, back, position), lens: aimed.lens() })
    }
}

/// A moment's frame number, unless it is a still.
pub(crate) fn number(moment: Moment) -> Option<i32> {
    if let Moment::Frame(frame) = moment { Some(frame) } else { None }
}

/// Splits a layer into `depths` layers by the depth of its branches, where the trunk has depth 0.
///
/// Empty layers are kept, so that every frame has the same ones. The first gets the lights, and the last takes all
/// deeper branches.
fn split_by_depth(layer: &Layer, depths: i32) -> impl Iterator<Item = Layer> {
    (0..depths).map(move |depth| {
        let mut curves = Curves::dark(layer.curves.origin);
        curves.extend_from(&layer.curves, |curve| layer.curves.branch_depth[curve].min(depths - 1) == depth);
        let lights = if depth == 0 { layer.lights.clone() } else { Vec::new() };
        let flash = if depth == 0 { layer.flash } else { 0.0 };
        Layer { name: format!("{}_depth{depth}", layer.name), curves, lights, flash, ..*layer }
    })
}

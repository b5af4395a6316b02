//! On many threads, a run of frames makes each bolt, each pose and each search tree once, and keeps few poses in
//! memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, Weak};

use fulmen_geo::PoseError;
use fulmen_sim::Seed;

use super::*;

/// Every kind of effect, with arcs that are held, redrawn, sliding and cut by the moving `body`.
const SCENE: &str = "
frames = '1-60'
camera = { from = [0, -9, 1], to = [0, 0, 1] }
[[arc]]
name = 'held'
from = [0, 0, 4]
to = 'body'
count = 3
steps = 24
[[arc]]
name = 'sliding'
from = [0, 0, 4]
to = 'body'
count = 2
slide = 0.5
redraw = 3
start = 1
steps = 24
[[arc]]
name = 'cut'
from = [0, -3, 2]
to = [0, 3, 2]
avoid = ['body']
steps = 24
[[strike]]
name = 'strike'
from = [0, 0, 9]
to = 'body'
frame = 20
restrikes = [45]
steps = 24
[[chain]]
name = 'chain'
from = [3, 0, 3]
targets = ['body', [-4, 0, 3]]
frame = 30
steps = 24
[[crawl]]
name = 'crawl'
on = 'body'
density = 3
start = 1
steps = 24
[[storm]]
name = 'storm'
interval = 0.3
steps = 24
[[cloud]]
name = 'cloud'
within = 'body'
start = 1
";

/// The seed and the frame of each bolt that has been grown.
static GROWN: Mutex<Vec<(u64, u64)>> = Mutex::new(Vec::new());

/// The poses that an object has been asked for.
#[derive(Default)]
struct PoseLog {
    times: Vec<u64>,
    poses: Vec<Weak<Pose>>,
    most_in_memory: usize,
    /// The search trees that were built for the body that moves, and for the instanced shape that stands still.
    trees_built: [usize; 2],
}

/// A ball that moves along X by deforming, beside some instances that stand still. It logs its poses.
struct LoggedBody {
    log: Arc<Mutex<PoseLog>>,
    ball: Arc<Shape>,
    instances: Mesh,
}

impl SceneObject for LoggedBody {
    fn is_animated(&self) -> bool {
        true
    }

    fn pose(&self, seconds: f64) -> std::result::Result<Arc<Pose>, PoseError> {
        let points = Vec::from_iter(self.ball.points().map(|point| point + DVec3::new(1.6 * seconds - 2.0, 0.0, 2.0)));
        let ball = MeshPart::new(0, self.ball.deformed(&points).into(), glam::DAffine3::IDENTITY);
        let pose = Arc::new(Pose { mesh: self.instances.joined(&vec![ball].into()), ..Pose::default() });
        let log = &mut *self.log.lock().unwrap();
        log.times.push(seconds.to_bits());
        log.poses.retain(|pose| pose.strong_count() > 0);
        log.poses.push(Arc::downgrade(&pose));
        log.most_in_memory = log.most_in_memory.max(log.poses.len());
        Ok(pose)
    }
}

/// Makes the frames and the events of a scene on so many threads, and gives the log of the poses of its `body`.
fn run(scene: &str, thread_count: usize, observe_growth: fn(Seed, f64)) -> PoseLog {
    let log = Arc::new(Mutex::new(PoseLog::default()));
    let [ball, pebble] = [0.8, 0.1].map(|radius| Arc::new(blob_shape(|point| radius * point)));
    let place = |id: u64| glam::DAffine3::from_translation(DVec3::new(id as f64 - 3.0, 0.0, 1.0));
    let instances = (1..6).map(|id| MeshPart::new(id, pebble.clone(), place(id))).collect();
    let body = LoggedBody { log: log.clone(), ball: ball.clone(), instances };
    let shot = try_shot(scene, vec![("body", Box::new(body))]).unwrap();
    shot.world().growth_observer.set(observe_growth).unwrap();
    let moments = shot.scene().frames.as_ref().unwrap().as_slice().iter().copied().map(Moment::Frame).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
    let outcome = pool.install(|| {
        shot.run(moments, |planner| {
            let frame = planner.frame();
            let events = planner.events();
            planner.add("test", &[], || frame().and_then(|_| events()).map(drop));
        })
    });
    outcome.unwrap();
    let trees_built = [ball.trees_built(), pebble.trees_built()];
    PoseLog { trees_built, ..std::mem::take(&mut log.lock().unwrap()) }
}

fn repeated<T: Copy + Eq + Hash>(items: &[T]) -> Vec<T> {
    let mut counts = HashMap::new();
    for &item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    counts.into_iter().filter(|&(_, count)| count > 1).map(|(item, _)| item).collect()
}

#[test]
fn each_bolt_is_grown_once_and_each_pose_and_search_tree_is_made_once() {
    let mut bolt_counts = Vec::new();
    for thread_count in [1, 3, 64] {
        let log = run(SCENE, thread_count, |seed, frame| GROWN.lock().unwrap().push((seed.0, frame.to_bits())));
        let grown = std::mem::take(&mut *GROWN.lock().unwrap());
        assert_eq!(repeated(&grown), [], "bolts on {thread_count} threads");
        let repeated_frames = Vec::from_iter(repeated(&log.times).iter().map(|&bits| 24.0 * f64::from_bits(bits)));
        assert_eq!(repeated_frames, [0.0; 0], "poses on {thread_count} threads");
        assert_eq!(log.trees_built, [1, 1], "trees on {thread_count} threads");
        assert!(grown.len() > 60 && log.times.len() >= 3 * 60, "{} bolts, {} poses", grown.len(), log.times.len());
        bolt_counts.push(grown.len());
    }
    assert_eq!(bolt_counts, [bolt_counts[0]; 3]);
}

#[test]
fn sliding_arcs_catch_up_together_with_a_frame_that_is_made_alone() {
    // A fog makes each pose count as 40 MB, so that only a few are kept at a time.
    let size = glam::UVec3::new(160, 125, 125);
    let ballast = fulmen_geo::Fog::new(size, vec![[0.0; 2]; size.element_product() as usize], glam::DAffine3::IDENTITY);
    let pose_count = Arc::new(Mutex::new(0));
    let same_count = pose_count.clone();
    let prop = moving(move |frame| {
        *same_count.lock().unwrap() += 1;
        Pose { fog: Some(ballast.clone()), ..blob(|point| point + DVec3::new(frame, 50.0, 0.0)) }
    });
    let arcs = "[[arc]]\nfrom = [0, 0, 4]\nto = 'ball'\nsteps = 16\ncount = 6\nslide = 0.2\nstart = 1\nredraw = 0.01";
    let shot = try_shot(&format!("{arcs}\navoid = ['prop']"), vec![("ball", ball([0.0; 3], 1.0)), ("prop", prop)]);
    assert!(!curves(&shot.unwrap(), 40).is_empty());
    let pose_count = *pose_count.lock().unwrap();
    assert!((40..50).contains(&pose_count), "{pose_count}");
}

#[test]
fn the_poses_in_memory_do_not_grow_with_the_shot() {
    let scene = "frames = '1-400'\n[[arc]]\nfrom = [0, 0, 40]\nto = 'body'\nsteps = 16\nredraw = 6";
    for (thread_count, limit) in [(1, 12), (4, 70)] {
        let log = run(scene, thread_count, |_, _| ());
        assert!(log.times.len() >= 3 * 400);
        assert!(log.most_in_memory <= limit, "{} poses on {thread_count} threads", log.most_in_memory);
    }
}

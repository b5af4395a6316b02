//! Previews: the channels, the sky and the set.

use std::sync::Arc;

use fulmen_geo::{Curves, Frame, Layer, Light, Mesh, Pose, Primitive};
use fulmen_render::{AFTERGLOW_SECONDS, Framing, Image, Paint, RenderSettings, Renderer, Take, contact_sheet};
use glam::{DVec3, Vec3, dvec3, vec3};

use crate::studio::{SIZE, at, line, pole, shoot, solid, take, total};

fn framed(frame: &Frame, settings: RenderSettings) -> Image {
    let mut framing = Framing::default();
    framing.include(frame);
    Renderer::new(&settings, &framing).render(&Take::of(frame)).linear()
}

#[test]
fn a_channel_has_a_white_core_a_blue_corona_and_a_dark_sky() {
    let image = shoot(&pole(), &[], &[]);
    let [core, corona, halo, sky] = [(60, 80), (64, 80), (80, 80), (0, 0)].map(|(x, y)| at(&image, x, y));
    assert!(core.min_element() > 1.0, "{core} {corona}");
    assert!(corona.z > 2.0 * corona.x, "{core} {corona}");
    assert!(corona.z > 2.0 * halo.z, "{corona} {halo} {sky}");
    assert!(halo.z > sky.z, "{corona} {halo} {sky}");
    assert!(sky.z < 0.012, "{corona} {halo} {sky}");
    assert!(at(&image, 60, 42).z > 1.0, "it ends 40 pixels above the middle");
    assert!(at(&image, 60, 37).z < 0.2, "it ends 40 pixels above the middle");
}

#[test]
fn a_twig_is_as_bright_wherever_it_falls_in_a_pixel() {
    let light = |x: f32| total(&shoot(&line(&[vec3(x, 0.0, 1.0), vec3(x, 0.0, -1.0)], 0.004), &[], &[]));
    let mut dark = pole();
    dark.layers[0].curves = Curves::default();
    let lights = [0.0, 0.006, 0.012, 0.018].map(|x| light(x) - total(&shoot(&dark, &[], &[])));
    assert!(lights.iter().all(|light| (light / lights[0] - 1.0).abs() < 0.02), "{lights:?}");
}

#[test]
fn automatic_framing_is_the_same_at_any_scale_and_far_from_the_origin() {
    let settings = RenderSettings { size: Some(SIZE), azimuth: 30.0, elevation: 20.0, ..RenderSettings::default() };
    let bent =
        |scale: f32| line(&[vec3(0.0, 0.0, 1.0), vec3(0.3, 0.2, 0.5), Vec3::ZERO].map(|at| at * scale), 0.01 * scale);
    let mut far = bent(1.0 / 1024.0);
    far.layers[0].curves.origin = DVec3::splat(1e5);
    let usual = framed(&bent(1.0), settings);
    for other in [framed(&bent(4096.0), settings), framed(&far, settings)] {
        assert!(usual.pixels().iter().zip(other.pixels()).all(|(a, b)| a.distance(*b) < 0.02));
    }
    let lit: Vec<_> = (0..SIZE[1]).filter(|&y| (0..SIZE[0]).any(|x| at(&usual, x, y).z > 1.0)).collect();
    assert!((4..10).contains(&lit[0]), "{lit:?}");
    assert!((151..157).contains(lit.last().unwrap()), "{lit:?}");
}

#[test]
fn the_size_follows_the_shape_and_azimuth_turns_the_view() {
    let mut framing = Framing::default();
    framing.include(&line(&[Vec3::ZERO, vec3(3.0, 0.0, 1.0)], 0.01));
    let size = |azimuth| Renderer::new(&RenderSettings { azimuth, ..RenderSettings::default() }, &framing).size();
    assert_eq!([size(0.0), size(90.0)], [[1200, 676], [900, 1200]]);
}

#[test]
fn the_set_hides_what_is_behind_it_and_is_lit_by_it() {
    // The triangle reaches behind the camera.
    let points = [vec3(-9.0, -1.0, -9.0), vec3(9.0, -1.0, -9.0), vec3(0.0, -1.0, 0.0), vec3(-5.0, -20.0, 20.0)];
    let mesh = Mesh::new(&points.map(Into::into), vec![[0, 1, 2], [0, 3, 3], [2, 3, 0]]);
    let set = [
        Arc::new(Pose { mesh, ..Pose::default() }),
        solid(Primitive::Sphere { center: dvec3(0.0, -1.0, -0.4), radius: 0.3 }),
        solid(Primitive::Box { center: dvec3(0.0, -1.0, -0.4), size: DVec3::splat(0.5) }),
        solid(Primitive::Capsule { from: dvec3(-1.0, -1.0, -0.4), to: dvec3(1.0, -1.0, -0.4), radius: 0.2 }),
        solid(Primitive::Plane { point: dvec3(0.0, 0.0, -0.1), normal: DVec3::Z }),
    ];
    for pose in set {
        let image = shoot(&pole(), &[], &[pose]);
        assert!(at(&image, 60, 100).z < 0.2, "{} {}", at(&image, 60, 100), at(&image, 60, 60));
        assert!(at(&image, 60, 60).z > 1.0, "{} {}", at(&image, 60, 100), at(&image, 60, 60));
    }
    let wall = [solid(Primitive::Plane { point: dvec3(0.0, 0.3, 0.0), normal: -DVec3::Y })];
    let (lit, bare, unlit) =
        (shoot(&pole(), &[], &wall), shoot(&pole(), &[], &[]), shoot(&Frame::default(), &[], &wall));
    assert!(at(&lit, 60, 80).z > 1.0);
    assert!(at(&lit, 75, 80).x > at(&bare, 75, 80).x + at(&unlit, 75, 80).x);
}

#[test]
fn what_is_behind_the_camera_does_not_show() {
    let behind = shoot(&line(&[vec3(0.0, -5.0, 1.0), vec3(0.0, -5.0, -1.0)], 0.01), &[], &[]);
    assert!(behind.pixels().iter().all(|pixel| *pixel == at(&behind, 0, 0)));
    for x in [0.0, 0.1] {
        let passing = shoot(&line(&[vec3(x, -9.0, 0.0), vec3(x, 9.0, 0.0)], 0.01), &[], &[]);
        assert!(passing.pixels().iter().all(|pixel| pixel.is_finite()));
        assert!(at(&passing, 20, 80).z < 1.0);
        assert!(x == 0.0 || at(&passing, 100, 80).z > 1.0);
    }
}

#[test]
fn afterglow_fades_ends_and_is_alike_at_any_rate() {
    let (lit, dark) = (pole(), Frame::default());
    let left = |past: &[(f64, &Frame)]| total(&shoot(&dark, past, &[])) - total(&shoot(&dark, &[], &[]));
    assert!(left(&[(0.04, &lit), (0.08, &dark)]) > 1.5 * left(&[(0.04, &dark), (0.08, &lit)]));
    assert_eq!(left(&[(0.04, &dark), (AFTERGLOW_SECONDS, &lit)]), 0.0);
    let held = |fps: u32| left(&(1..fps).map(|frame| (f64::from(frame) / f64::from(fps), &lit)).collect::<Vec<_>>());
    assert!((held(24) / held(60) - 1.0).abs() < 0.1, "{} {}", held(24), held(60));
}

#[test]
fn the_flash_lights_the_sky_and_a_cloud_glows_where_it_is() {
    let sky = |flash, lights| shoot(&Frame { layers: vec![Layer { flash, lights, ..Layer::default() }] }, &[], &[]);
    assert!(total(&sky(1.0, vec![])) > 2.0 * total(&sky(0.0, vec![])));
    let cloud = sky(0.0, vec![Light { position: dvec3(0.0, 0.0, 1.0), radius: 0.3, brightness: 1.0 }]);
    assert!(at(&cloud, 60, 40).z > 0.1);
    assert!(at(&cloud, 60, 120).z < 0.01);
}

#[test]
fn depth_paint_and_labels_show() {
    let settings = RenderSettings { size: Some([200, 200]), paint: Paint::Depth, ..RenderSettings::default() };
    let (plain, labelled) =
        (framed(&pole(), settings), framed(&pole(), RenderSettings { branch_ids: true, ..settings }));
    assert!(at(&plain, 100, 100).x > 4.0 * at(&plain, 100, 100).z);
    let white = |image: &Image| image.pixels().iter().filter(|pixel| pixel.min_element() > 0.5).count();
    assert!(white(&plain) == 0);
    assert!(white(&labelled) > 40);
    let sheet = contact_sheet(&vec![("seed é".to_owned(), plain); 8]);
    assert!(sheet.size() == [806, 444]);
    assert!(white(&sheet) > 200);
}

#[test]
fn the_smallest_pictures_render() {
    for size in [[1, 1], [2, 37], [37, 1]] {
        let renderer = Renderer::new(
            &RenderSettings { size: Some(size), branch_ids: true, ..RenderSettings::default() },
            &Framing::default(),
        );
        let set = [solid(Primitive::Plane { point: DVec3::ZERO, normal: DVec3::Z })];
        assert_eq!(renderer.render(&take(&pole(), &[(0.04, &pole())], &set)).linear().size(), size);
    }
}

#[test]
fn the_set_and_its_glass_show_on_a_dark_frame() {
    let (dark, ball) = (Frame::default(), solid(Primitive::Sphere { center: DVec3::ZERO, radius: 1.0 }));
    let image = shoot(&dark, &[], std::slice::from_ref(&ball));
    assert!(
        [(60, 80), (25, 80), (95, 80), (60, 115)].iter().all(|&(x, y)| at(&image, x, y).y > 10.0 * at(&image, 0, 0).y)
    );
    let settings = RenderSettings { size: Some(SIZE), camera: Some(crate::studio::camera()), ..Default::default() };
    let image =
        Renderer::new(&settings, &Framing::default()).render(&Take { glass: vec![ball], ..Take::of(&dark) }).linear();
    assert!(at(&image, 20, 80).y > 3.0 * at(&image, 60, 80).y);
    assert!(at(&image, 60, 80).y > at(&image, 0, 0).y);
}

#[test]
fn a_set_of_millions_of_triangles_looks_as_the_same_surfaces_do_with_few() {
    // The fine tiles have over 32 triangles for each sample of the picture, so they are traced and not rasterised.
    let tiles = |cuts: u32| {
        let corner = |index: u32| dvec3(f64::from(index % (cuts + 1)), 0.0, f64::from(index / (cuts + 1)));
        let points = Vec::from_iter((0..(cuts + 1) * (cuts + 1)).map(|index| corner(index) * 0.1 / f64::from(cuts)));
        let first_corners = (0..cuts * (cuts + 1)).filter(|index| index % (cuts + 1) < cuts);
        let triangles = first_corners.flat_map(|at| [[at, at + 1, at + cuts + 2], [at, at + cuts + 2, at + cuts + 1]]);
        let tile = Arc::new(fulmen_geo::Shape::new(&points, triangles.collect()));
        let place = |id: u64| {
            let random = (dvec3(0.819_172_5, 0.671_043_6, 0.549_700_5) * id as f64).fract();
            let turn = glam::DQuat::from_scaled_axis(random * 2.0);
            let transform = glam::DAffine3::from_rotation_translation(turn, (random - 0.5) * dvec3(1.5, 1.0, 2.0));
            fulmen_geo::MeshPart::new(id, tile.clone(), transform)
        };
        shoot(&pole(), &[], &[Arc::new(Pose { mesh: (0..300).map(place).collect(), ..Pose::default() })])
    };
    let coarse = tiles(1);
    let fine = tiles(80);
    let bare = shoot(&pole(), &[], &[]);
    let difference =
        |other: &Image| -> f32 { coarse.pixels().iter().zip(other.pixels()).map(|(a, b)| a.distance(*b)).sum() };
    assert!(difference(&fine) < 0.01 * difference(&bare), "{} {}", difference(&fine), difference(&bare));
}

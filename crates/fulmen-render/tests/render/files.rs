//! PNG, GIF and flipbooks. The tests in `tests/compositing` give the EXRs to their real readers.

use std::io::Cursor;
use std::sync::Arc;

use fulmen_geo::{Frame, Primitive};
use fulmen_render::{
    Flipbook, GifPicture, GifWriter, Image, Plate, PlateOptions, Plates, Role, Style, Take, contact_sheet, recipe,
};
use glam::{DVec3, Vec3};

use crate::studio::{SIZE, at, camera, file, pole, renderer, shoot, solid};

fn gif<'a>(fps: f64, recipe: &str, images: impl IntoIterator<Item = &'a Image>) -> Vec<u8> {
    let (mut writer, mut bytes) = (GifWriter::new(SIZE, fps), Vec::new());
    images.into_iter().for_each(|image| writer.push(GifPicture::new(image)).unwrap());
    writer.finish(&mut bytes, recipe, |jobs| jobs.into_iter().for_each(|job| job())).unwrap();
    bytes
}

fn frames_of(bytes: &[u8]) -> Vec<gif::Frame<'static>> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options.read_info(bytes).unwrap().into_iter().map(Result::unwrap).collect()
}

fn png_bytes(image: &Image) -> Vec<u8> {
    let mut png = Vec::new();
    image.write_png(&mut png, &file("")).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes
}

#[test]
fn files_are_the_same_on_any_threads_and_say_what_made_them() {
    let (text, folder) = (format!("{{\"é\": \"{}\"}}", "雷".repeat(300)), tempfile::tempdir().unwrap());
    let files = |threads| {
        let set = [solid(Primitive::Sphere { center: DVec3::X, radius: 0.8 })];
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (image, mut png, mut exr) = (shoot(&pole(), &[(0.04, &pole())], &set), Vec::new(), Vec::new());
            image.write_png(&mut png, &file(&text)).and(image.write_exr(Cursor::new(&mut exr), &file(&text))).unwrap();
            [("a.png", png), ("a.EXR", exr), ("a.gif", gif(24.0, &text, [&image]))]
        })
    };
    assert!(files(1) == files(3));
    for (name, bytes) in files(1) {
        let path = folder.path().join(name);
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(recipe(&path).as_ref(), Some(&text));
        for length in [0, 40, bytes.len() * 9 / 10, bytes.len() - 1] {
            std::fs::write(&path, &bytes[..length]).unwrap();
            assert_eq!(recipe(&path), None, "{name} cut at {length}");
        }
    }
}

#[test]
fn a_gif_keeps_the_rate_and_the_pngs_colours() {
    let image = shoot(&pole(), &[], &[solid(Primitive::Sphere { center: DVec3::X, radius: 0.8 })]);
    assert!(GifWriter::new(SIZE, 24.0).push(GifPicture::new(&contact_sheet(&[]))).is_err());
    let (truth, frames) = (png_bytes(&image), frames_of(&gif(24.0, "", [&image; 12])));
    assert_eq!(frames.iter().map(|frame| frame.delay).sum::<u16>(), 50);
    assert!(frames[1].buffer.chunks(4).all(|pixel| pixel[3] == 0), "a held picture flickers");
    let errors =
        truth.chunks(3).zip(frames[0].buffer.chunks(4)).flat_map(|(a, b)| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)));
    assert!(errors.map(usize::from).sum::<usize>() < 2 * truth.len());
}

#[test]
fn a_fast_gif_keeps_its_speed_and_a_flash_of_one_frame() {
    let (lit, dark) = (shoot(&pole(), &[], &[]), shoot(&Frame::default(), &[], &[]));
    for flash in 4..8 {
        let frames = frames_of(&gif(200.0, "", (0..20).map(|frame| if frame == flash { &lit } else { &dark })));
        assert!(frames.iter().all(|frame| frame.delay == 2));
        assert!((5..=6).contains(&frames.len()));
        let is_lit = |frame: &&gif::Frame| frame.buffer.chunks(4).any(|pixel| pixel[1] > 200 && pixel[3] > 0);
        assert_eq!(frames.iter().filter(is_lit).count(), 1, "a flash on frame {flash}");
    }
}

#[test]
fn a_gif_follows_colours_that_change() {
    let images = [Vec3::new(1.0, 0.1, 0.0), Vec3::new(0.1, 1.0, 0.2), Vec3::new(0.9, 0.0, 1.0)].map(|colour| {
        let mut frame = pole();
        (frame.layers[0].colours.corona, frame.layers[0].colours.halo) = (colour, colour);
        shoot(&frame, &[], &[])
    });
    for (image, frame) in images.iter().zip(frames_of(&gif(24.0, "", &images))) {
        let truth = png_bytes(image);
        let shown = truth.chunks(3).zip(frame.buffer.chunks(4)).filter(|(_, pixel)| pixel[3] > 0);
        let errors = Vec::from_iter(shown.flat_map(|(a, b)| a.iter().zip(b).map(|(a, b)| usize::from(a.abs_diff(*b)))));
        assert!(errors.len() > truth.len() / 3);
        assert!(errors.iter().sum::<usize>() < 2 * errors.len());
    }
}

#[test]
fn a_png_element_over_black_is_the_picture() {
    let (frame, renderer) = (pole(), renderer(Style::Element, SIZE, camera()));
    let black = Plate::from_values(Role::Colour, SIZE, vec![0.0; 3 * (SIZE[0] * SIZE[1]) as usize]).unwrap();
    let plates = Plates { colour: Some(Arc::new(black)), ..Plates::default() };
    let [clear, over_black] = [Take::of(&frame), Take { plates, ..Take::of(&frame) }]
        .map(|it| png_bytes(&renderer.render(&it).for_display()));
    for (pixel, truth) in clear.chunks(4).zip(over_black.chunks(3)) {
        assert!(
            (0..3).all(|at| (f32::from(pixel[at]) * f32::from(pixel[3]) / 255.0 - f32::from(truth[at])).abs() < 0.6)
        );
    }
    assert!(clear[3] < 3);
    assert!(clear[4 * (80 * 121 + 60) + 3] > 250);
}

#[test]
fn every_byte_of_a_plate_comes_back_where_nothing_is_lit() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (folder.path().join("plate.png"), Vec::from_iter((0..3 * 16 * 16).map(|at| at as u8)));
    let mut encoder = png::Encoder::new(std::fs::File::create(&path).unwrap(), 16, 16);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&bytes).unwrap();
    let colour = Some(Arc::new(Plate::read(&path, &PlateOptions::new(Role::Colour)).unwrap()));
    let dark = Frame::default();
    let take = Take { plates: Plates { colour, ..Plates::default() }, ..Take::of(&dark) };
    assert_eq!(png_bytes(&renderer(Style::Element, [16, 16], camera()).render(&take).for_display()), bytes);
}

#[test]
fn a_damaged_plate_is_an_error_and_never_a_panic() {
    let (folder, image) = (tempfile::tempdir().unwrap(), shoot(&pole(), &[], &[]));
    let (mut png, mut exr) = (Vec::new(), Vec::new());
    image.write_png(&mut png, &file("")).and(image.write_exr(Cursor::new(&mut exr), &file(""))).unwrap();
    for (path, bytes) in [("a.png", png), ("a.exr", exr)].map(|(name, bytes)| (folder.path().join(name), bytes)) {
        let read = |bytes: &[u8]| {
            std::fs::write(&path, bytes).and_then(|()| Plate::read(&path, &PlateOptions::new(Role::Colour)))
        };
        assert_eq!(read(&bytes).unwrap().size(), SIZE);
        for length in [0, 5, 40, 300, bytes.len() / 2] {
            assert_eq!(read(&bytes[..length]).unwrap_err().kind(), std::io::ErrorKind::InvalidInput, "{length}");
        }
        let refused = (0..600).filter(|&place| {
            let mut damaged = bytes.clone();
            damaged[place] ^= 0x41 << (place % 2);
            read(&damaged).is_err()
        });
        assert!(refused.count() > 100);
    }
}

#[test]
fn a_flipbook_runs_in_rows_and_its_cells_end_in_black() {
    let renderer = renderer(Style::Sprite, [40, 30], camera());
    let mut book = Flipbook::new([2, 2], [40, 30]);
    for life in [1.0, 0.5, 0.25] {
        let mut frame = pole();
        frame.layers[0].curves.life.fill(life);
        book.push(renderer.render(&Take::of(&frame)).linear());
    }
    let atlas = book.finish();
    let middles = [(20, 15), (60, 15), (20, 45), (60, 45)].map(|(x, y)| at(&atlas, x, y).z / at(&atlas, 20, 15).z);
    assert!(middles.iter().zip([1.0, 0.5, 0.25, 0.0]).all(|(found, life)| (found - life).abs() < 1e-3), "{middles:?}");
    assert!((0..60).all(|y| [0, 39, 40, 79].iter().all(|&x| at(&atlas, x, y) == Vec3::ZERO)));
    assert!((0..80).all(|x| [0, 29, 30, 59].iter().all(|&y| at(&atlas, x, y) == Vec3::ZERO)));
}

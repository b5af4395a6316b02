// Builds a forest of instances in Embree 3 on one thread, and casts segments through it.
//
// The one argument is a file of five arrays, each after its length in bytes as a uint64_t: the tree's points, its
// triangles, a 3 by 4 matrix for each instance, the segments' starts and the segments' ends. The program prints the
// processor seconds of the build, those of the segments, and the number of segments that hit something.

#include <embree3/rtcore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Embree reads the last element of a shared buffer with a load of this many bytes.
enum { PADDING = 16 };

static void *read_array(FILE *file, size_t element_size, size_t *count) {
    uint64_t length;
    if (fread(&length, sizeof length, 1, file) != 1) exit(1);
    void *array = calloc(length + PADDING, 1);
    if (fread(array, 1, length, file) != length) exit(1);
    *count = length / element_size;
    return array;
}

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

int main(int argument_count, char **arguments) {
    FILE *file = argument_count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 1;
    size_t point_count, triangle_count, instance_count, segment_count;
    float *points = read_array(file, 3 * sizeof(float), &point_count);
    uint32_t *triangles = read_array(file, 3 * sizeof(uint32_t), &triangle_count);
    float (*matrices)[12] = read_array(file, sizeof *matrices, &instance_count);
    float (*starts)[3] = read_array(file, sizeof *starts, &segment_count);
    float (*ends)[3] = read_array(file, sizeof *ends, &segment_count);

    RTCDevice device = rtcNewDevice("threads=1");
    double build_start = processor_seconds();
    RTCScene tree = rtcNewScene(device);
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, points, 0, 12, point_count);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, triangles, 0, 12, triangle_count);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(tree, mesh);
    rtcCommitScene(tree);
    RTCScene forest = rtcNewScene(device);
    for (size_t index = 0; index < instance_count; index++) {
        RTCGeometry instance = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(instance, tree);
        rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, matrices[index]);
        rtcCommitGeometry(instance);
        rtcAttachGeometry(forest, instance);
    }
    rtcCommitScene(forest);

    double query_start = processor_seconds();
    size_t hit_count = 0;
    for (size_t index = 0; index < segment_count; index++) {
        const float *start = starts[index];
        const float *end = ends[index];
        struct RTCRayHit query = {
            .ray = {.org_x = start[0], .org_y = start[1], .org_z = start[2], .tfar = 1, .mask = ~0u},
            .hit = {.geomID = RTC_INVALID_GEOMETRY_ID},
        };
        query.ray.dir_x = end[0] - start[0];
        query.ray.dir_y = end[1] - start[1];
        query.ray.dir_z = end[2] - start[2];
        struct RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        rtcIntersect1(forest, &context, &query);
        hit_count += query.hit.geomID != RTC_INVALID_GEOMETRY_ID;
    }
    printf("%f %f %zu\n", query_start - build_start, processor_seconds() - query_start, hit_count);
    return 0;
}

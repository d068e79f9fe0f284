/* Times dlib's SURF on the first RGB image of a file of bare pixels:
 *   dlib_peer FILE WIDTH HEIGHT POINTS
 * It gets the threshold that gives it that many points, and a grey image, both for free. It prints
 * the points described and the median of the processor's time in ms. */
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <dlib/image_keypoint.h>
#include <dlib/image_transforms/assign_image.h>
#include <fstream>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 1;
    dlib::array2d<dlib::rgb_pixel> colour(std::stol(argv[3]), std::stol(argv[2]));
    if (!std::ifstream(argv[1]).read(reinterpret_cast<char *>(&colour[0][0]), 3 * colour.size()))
        return 1;
    dlib::array2d<unsigned char> grey;
    dlib::assign_image(grey, colour);

    const long most = 1000000;
    const auto all = dlib::get_surf_points(grey, most, 1); /* the strongest first */
    const double threshold = all.at(std::min(std::stoul(argv[4]), all.size() - 1)).p.score;
    std::vector<double> times;
    size_t points = 0;
    while (times.size() < 5) {
        const std::clock_t began = std::clock();
        points = dlib::get_surf_points(grey, most, threshold).size();
        times.push_back(1e3 * (std::clock() - began) / CLOCKS_PER_SEC);
    }
    std::sort(times.begin(), times.end());
    std::printf("%zu %.2f\n", points, times[times.size() / 2]);
}

/* What the links so far say about the next step of a track, and how sure that is.
 *
 * The predicted step is a weighted sum of three cues. Weights and scatter are fitted to the links
 * already made, apart for x and y and for z, and apart for tracks with no, one and more links. So
 * smooth flow, noisy depth and Brownian motion each get the predictor that suits them. */
#ifndef CN_LINKING_PREDICTOR_H
#define CN_LINKING_PREDICTOR_H

#include "linking/detections.h"

#include <stdbool.h>
#include <stdint.h>

enum { CN_NEW_TRACK, CN_YOUNG_TRACK, CN_OLD_TRACK, CN_TRACK_AGES };
enum { CN_CUES = 3, CN_LAW_SAMPLES = 512 };

/* Steps are in um for each frame. */
typedef struct cn_history {
    int age;
    float last[3];   /* the track's last step */
    float recent[3]; /* a short running mean; before two links, the mean step of all particles */
    float slow[3];   /* a long running mean, which starts as the neighbours' step */
} cn_history;

typedef struct cn_step_law {
    double weights[2][CN_CUES];
    double scatter[2]; /* um, like a standard deviation */

    /* A random sample of recent links. */
    struct {
        cn_history before;
        float step[3];
    } samples[CN_LAW_SAMPLES];
    uint64_t seen, seen_when_fitted;
} cn_step_law;

typedef struct cn_predictor {
    cn_step_law laws[CN_TRACK_AGES];
    double spacing;
} cn_predictor;

/* `spacing` is the usual distance between particles. It sets the scatter until links are seen. */
void cn_predictor_start(cn_predictor *predictor, double spacing);
void cn_predictor_predict(const cn_predictor *predictor, const cn_history *history, double step[3]);
void cn_predictor_observe(cn_predictor *predictor, const cn_history *history, const double step[3]);

/* Fits each law that has seen enough that is new. */
void cn_predictor_learn(cn_predictor *predictor);
bool cn_predictor_is_known(const cn_predictor *predictor);

/* That of this age, or of a younger one while there is too little to go by. */
const double *cn_predictor_scatter(const cn_predictor *predictor, int age);

void cn_history_add(cn_history *history, const double step[3]);

#endif

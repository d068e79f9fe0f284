// Runs commands as a user's macro would, and saves what they give for test_imagej.py.
folder = getArgument() + "/";
optics = "wavelength=632.8nm z=2mm:6mm ";

function keep(name) {
    saveAs("Tiff", folder + name + ".tif");
    close();
}

function keepTable(title, name) {
    Table.save(folder + name + ".csv", title);
}

function findEdges(name) {
    run("Find Edges", "stack");
    keep(name + "-imagej");
}

types = newArray("uint8", "uint16", "float32", "rgb", "hyperstack");
for (i = 0; i < types.length; i++) {
    type = types[i];
    open(folder + type + ".tif");
    run("Cornu Filter Sobel...", " ");
    keep(type + "-cornu");
    findEdges(type);
}

open(folder + "uint16.tif");
makeOval(-5, 8, 40, 21);
run("Cornu Filter Sobel...", "replace");
keep("oval-cornu");
open(folder + "uint16.tif");
makeOval(-5, 8, 40, 21);
findEdges("oval");

open(folder + "uint16.tif");
setSlice(2);
run("Cornu Filter Sobel...", "replace slices=current");
run("Duplicate...", "duplicate");
keep("slice");
run("Undo");
keep("undone");

open(folder + "uint16.tif");
run("Calibrate...", "function=[Straight Line] unit=K text1=[0 1000] text2=[-50 1950]");
run("Cornu Filter Arithmetic...", "operator=add value=1");
keep("calibrated");
run("Close All");

open(folder + "speckle.tif");
window = 5;
run("Cornu Speckle Flow...", "window=&window average=3 beta=1 per_second");
keep("flow");
makeOval(10, 6, 30, 20);
run("Cornu Speckle Flow...", "window=5 average=3 beta=1 per_second");
keep("flow-oval");
makeRectangle(10, 6, 30, 20);
run("Cornu Speckle Contrast...", "selection=crop");
keep("contrast-cropped");
run("Cornu Speckle Regions...", "title=[My courses]");
keepTable("My courses", "courses");
close("My courses");
names = newArray("artery", "vein", "both");
for (i = 0; i < names.length; i++) {
    makeRectangle(4 + 30 * (i % 2), 6, 20 + 20 * (i == 2), 20);
    Roi.setName(names[i]);
    roiManager("add");
}
run("Cornu Speckle Regions...", "plot summary title=Managed");
keepTable("Managed", "managed");
keepTable("Summary", "managed-summary");
close("Managed");
close("Summary");
roiManager("reset");
selectImage("speckle-plot");
Plot.getValues(times, flows);
File.saveString("flow\n" + String.join(flows, "\n") + "\n", folder + "plotted.csv");
close();
close();

run("TIFF Virtual Stack...", "open=[" + folder + "holograms.tif]");
run("Cornu Holo Detect...", optics + "background=median");
saveAs("Results", folder + "particles.csv");
run("Cornu Track...", "fps=100");
keepTable("Tracks", "tracks");

rings = "slice,x,y,width\n";
for (i = 0; i < Overlay.size; i++) {
    Overlay.activateSelection(i);
    Roi.getFloatBounds(x, y, width, height);
    rings += String.join(newArray(getSliceNumber(), x + width / 2, y + height / 2, width), ",");
    rings += "\n";
}
File.saveString(rings, folder + "rings.csv");

setSlice(3);
makeRectangle(40, 0, 88, 128);
run("Cornu Holo Detect...", optics + "background=median slices=current title=Part");
keepTable("Part", "part");
run("Cornu Holo Detect...", optics + "background=median slices=current selection=crop title=Part");
keepTable("Part", "part-cropped");
run("Select None");
run("Cornu Holo Reconstruct...", "wavelength=632.8nm z=2mm:4mm:1mm kind=complex");
keep("planes");
close();

open(folder + "rgb.tif");
open(folder + "uint8.tif");
run("Cornu Compare...", "reference=rgb.tif title=Likeness");
keepTable("Likeness", "likeness");

open(folder + "rgb.tif");
run("8-bit Color", "number=64");
rename("indexed");
run("Duplicate...", "title=direct");
run("RGB Color");
run("Cornu Compare...", "reference=indexed title=Likeness");
keepTable("Likeness", "palette");
close();
close();

open(folder + "blobs.tif");
run("Duplicate...", "title=moved");
run("Translate...", "x=8 y=0 interpolation=None");
makeRectangle(40, 30, 100, 80);
run("Cornu Match...", "reference=blobs.tif");
keepTable("Matches", "matches");
close();
close();

run("Cornu Devices...", " ");
keepTable("Devices", "devices");

run("Cornu Cnn Run...", "template=[" + folder + "my template.json] slices=current");
keep("cells");

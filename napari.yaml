name: osteoline
display_name: Osteoline
categories: ["Annotation", "Measurement", "Segmentation"]
contributions:
  commands:
    - id: osteoline.analyze_hand
      title: Analyze hand
      python_name: osteoline.plugin.stages.widgets:AnalyzeHand
    - id: osteoline.read_study
      title: Read a study
      python_name: osteoline.plugin.reading.widget:ReadStudy
    - id: osteoline.locate_joints
      title: Locate joints
      python_name: osteoline.plugin.stages.widgets:LocateJoints
    - id: osteoline.fit_outlines
      title: Fit bone outlines
      python_name: osteoline.plugin.stages.widgets:FitOutlines
    - id: osteoline.classify_erosions
      title: Classify erosions
      python_name: osteoline.plugin.stages.widgets:ClassifyErosions
    - id: osteoline.inspect_joint
      title: Inspect joint
      python_name: osteoline.plugin.inspector.widget:InspectJoint
    - id: osteoline.compare_visits
      title: Compare visits
      python_name: osteoline.plugin.compare.widget:CompareVisits
    - id: osteoline.annotate_bone
      title: Annotate a bone
      python_name: osteoline.plugin.annotate.widget:AnnotateBone
    - id: osteoline.train_model
      title: Train a model
      python_name: osteoline.plugin.train.widget:TrainModel
    - id: osteoline.read
      title: Open a radiograph or an analysis
      python_name: osteoline.plugin.reader:get_reader
    - id: osteoline.write
      title: Save an Osteoline analysis
      python_name: osteoline.plugin.writer:write_layers
    - id: osteoline.synthetic_hand
      title: Open the synthetic hand
      python_name: osteoline.plugin.reader:synthetic_hand
    - id: osteoline.adult_hand
      title: Download a real adult hand
      python_name: osteoline.plugin.reader:adult_hand
    - id: osteoline.advanced_ra
      title: Download a real hand with advanced RA
      python_name: osteoline.plugin.reader:advanced_ra
  widgets:
    - command: osteoline.analyze_hand
      display_name: Analyze hand
      tabify: true
    - command: osteoline.read_study
      display_name: Read a study
      tabify: true
    - command: osteoline.locate_joints
      display_name: Locate joints
      tabify: true
    - command: osteoline.fit_outlines
      display_name: Fit bone outlines
      tabify: true
    - command: osteoline.classify_erosions
      display_name: Classify erosions
      tabify: true
    - command: osteoline.inspect_joint
      display_name: Inspect joint
      tabify: true
    - command: osteoline.compare_visits
      display_name: Compare visits
      tabify: true
    - command: osteoline.annotate_bone
      display_name: Annotate a bone
      tabify: true
    - command: osteoline.train_model
      display_name: Train a model
      tabify: true
  readers:
    - command: osteoline.read
      accepts_directories: false
      filename_patterns:
        ["*.dcm", "*.dicom", "*.png", "*.jpg", "*.jpeg", "*.tif", "*.tiff", "*.bmp", "*.osteoline.json"]
  writers:
    - command: osteoline.write
      display_name: analysis
      layer_types: ["image*", "points*", "shapes*", "vectors*"]
      filename_extensions: [".json"]
  sample_data:
    - command: osteoline.synthetic_hand
      key: synthetic_hand
      display_name: Synthetic hand with planted erosions
    - command: osteoline.adult_hand
      key: adult_hand
      display_name: Real adult hand (downloads; FracAtlas, CC BY 4.0)
    - command: osteoline.advanced_ra
      key: advanced_ra
      display_name: Real hand with advanced RA (downloads; Brägelmann and Steinhoff, CC BY 3.0)

"""The sources that the metric modules cite."""

THESIS = """@phdthesis{tutek2022extending,
  author = {Martin Tutek},
  title = {Extending the recurrent neural network model for improved compositional modelling of
    text sequences},
  school = {University of Zagreb},
  year = {2022}
}
"""

ERASER = """@inproceedings{deyoung2020eraser,
  author = {Jay DeYoung and Sarthak Jain and Nazneen Fatema Rajani and Eric Lehman and
    Caiming Xiong and Richard Socher and Byron C. Wallace},
  title = {{ERASER}: A Benchmark to Evaluate Rationalized {NLP} Models},
  booktitle = {ACL},
  year = {2020}
}
"""

JAIN_WALLACE = """@inproceedings{jain2019attention,
  author = {Sarthak Jain and Byron C. Wallace},
  title = {Attention is not Explanation},
  booktitle = {NAACL},
  year = {2019}
}
"""

HU_LIU = """@inproceedings{hu2004mining,
  author = {Minqing Hu and Bing Liu},
  title = {Mining and Summarizing Customer Reviews},
  booktitle = {KDD},
  year = {2004}
}
"""

SCWS = """@inproceedings{huang2012improving,
  author = {Eric H. Huang and Richard Socher and Christopher D. Manning and Andrew Y. Ng},
  title = {Improving Word Representations via Global Context and Multiple Word Prototypes},
  booktitle = {ACL},
  year = {2012}
}
"""

WIC = """@inproceedings{pilehvar2019wic,
  author = {Mohammad Taher Pilehvar and Jose Camacho-Collados},
  title = {{WiC}: the Word-in-Context Dataset for Evaluating Context-Sensitive Meaning
    Representations},
  booktitle = {NAACL},
  year = {2019}
}
"""

"""Invented conversations, which only share the shape and the quirks of LoCoMo's file."""


def conversation(name, pet, day):
    def session(*texts):
        return [{"speaker": "A", "dia_id": "D", "text": text} for text in texts]

    return {
        "sample_id": name,
        "conversation": {
            "session_10_date_time": f"1:56 pm on {day} May, 2023",
            "session_10": session("I ran 3 races.", "Then I moved house."),
            "session_2_date_time": "9:05 am on 1 April, 2023",
            "session_2": [
                *session(f"My pet is a {pet}."),
                {"speaker": "B", "text": "Look!", "blip_caption": "a kite"},
            ],
            "session_11_date_time": "9:05 am on 1 June, 2023",
        },
        "qa": [
            {
                "question": f"What pet does {name} keep?",
                "answer": pet,
                "category": 4,
                "evidence": ["D2:1"],
            },
            {
                "question": f"When had {name} moved?",
                "answer": f"{day} May 2023",
                "category": 2,
                "evidence": ["D:10:2", "D"],
            },
            {
                "question": f"How many races, {name}?",
                "answer": day,
                "category": 1,
                "evidence": ["D2:1; D10:1"],
            },
            {
                "question": f"Does {name} like animals?",
                "answer": "Likely; keeps one",
                "category": 3,
                "evidence": [],
            },
            {
                "question": f"What car has {name}?",
                "adversarial_answer": "a van",
                "category": 5,
                "evidence": ["D2:1"],
            },
        ],
    }


SAMPLES = [conversation("first", "tortoise", 8), conversation("second", "parrot", 3)]

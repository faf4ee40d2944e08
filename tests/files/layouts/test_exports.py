# ruff: noqa: E501
"""Made-up rows under the headers that other tools and public data sets have."""

import pytest

from tests.files.samples import lines

MTURK = "HITId,Title,Reward,AssignmentId,WorkerId,AssignmentStatus,WorkTimeInSeconds"
TASK = "h,Pick one,$0.05,a,w,Submitted,31"


@pytest.mark.parametrize(
    ("table", "votes"),
    [
        # Mechanical Turk leaves out the cells of its last two columns.
        (f"{MTURK},Input.model1,Input.model2,Answer.comment,Answer.q1,Approve,Reject / {TASK},p,q,fine,1 / {TASK},p,q,,2", "p>q p<q"),
        (f"{MTURK},Input.audio_a,Input.audio_b,Answer.choice.label,Approve,Reject / {TASK},p,q,Audio B / {TASK},q,p,Audio B", "p<q q<p"),
        (f"{MTURK},Input.sys_a,Input.sys_b,Answer.best.a,Answer.best.b / {TASK},p,q,true,false / {TASK},p,q,false,true", "p>q p<q"),
        (f"{MTURK},Input.sum1sys,Input.sum2sys,Input.sum3sys,Input.sum1text,Input.sum2text,Input.sum3text,Answer.sum1rank,Answer.sum2rank,Answer.sum3rank / {TASK},p,q,r,x,y,z,2,3,1", "[r>p>q]"),
        (f"{MTURK},Input.item1,Input.item2,Input.item3,Input.item4,Answer.best,Answer.worst / {TASK},p,q,r,s,q,p", "[q>r=s>p]"),
        # Listening tests and other ratings.
        ("session_test_id,email,age,session_uuid,trial_id,rating_stimulus,rating_score,rating_time,rating_comment / t,,30,s1,a,p,90,51, / t,,30,s1,a,q,40,51, / t,,41,s2,a,p,20,77, / t,,41,s2,a,q,60,77,", "p>q q>p"),
        ("session_test_id,name,trial_id,rating_stimulus,rating_score,rating_time / t,ann,a,p,90,51 / t,ann,a,q,40,51 / t,bob,a,p,20,77 / t,bob,a,q,60,77", "p>q q>p"),
        ("session_test_id,trial_id,choice_reference,choice_non_reference,choice_answer,choice_time / t,a,p,q,q,9 / t,a,p,r,undecided,9", "p<q"),
        ("score,condition,item,subject / 90,p,rain,1 / 40,q,rain,1 / 10,p,door,1 / 30,q,door,1", "p>q q>p"),
        ("participant,trial,system,rating / u,1,p,4 / u,1,q,5 / u,2,p,3 / u,2,q,3", "q>p p=q"),
        ("observer,session_id,scene,condition_1,condition_2,selection / u,1,x,p,q,1 / u,1,x,q,r,2", "p>q q<r"),
        # Discrete choices.
        ("individual,mode,choice,wait,income / 1,air,no,69,35 / 1,bus,no,35,35 / 1,car,yes,0,35", "[car>air=bus]"),
        ("id,obsID,alt,choice,price,brand / 1,1,1,0,8,p / 1,1,2,1,6,q / 1,2,1,1,9,p / 1,2,2,0,6,q", "q>p p>q"),
        ("chid,alt,choice,price / 1,p,q,3 / 1,q,q,4 / 2,p,p,3 / 2,q,p,4", "q>p p>q"),
        ("id,price.air,price.bus,price.car,av.air,av.bus,av.car,choice / 1,9,2,4,1,1,1,bus / 2,9,2,4,0,1,1,car", "[bus>air=car] bus<car"),
        # Comparative judgement.
        ("judge,candidate_chosen,candidate_not_chosen / 7,11,12", "11>12"),
        ("id,timeTaken,createdAt,judgeId,chosen,notChosen,task / 1,900,2020-01-01,j,QX,ZR,t", "QX>ZR"),
        ("Judge,Won,Lost / 1,11,12 / 2,12,13", "11>12 12>13"),
        # Machine translation, pictures and races.
        ("srclang,srcIndex,judgeID,system1Id,system1rank,system2Id,system2rank,rankingID / cs,7,j,p,5,q,3,1", "p<q"),
        ("srcIndex,judgeId,system1Number,system1Id,system2Number,system2Id,system3Number,system3Id,system1rank,system2rank,system3rank / 7,j,4,p,2,q,9,r,2,1,-1", "p<q"),
        ("caption,model_0,model_1,label_0,label_1 / a cat,p,q,1,0 / a dog,p,q,0.5,0.5", "p>q p=q"),
        ("resultId,raceId,driverId,grid,position,positionText,positionOrder,points,rank / 1,18,7,2,1,1,1,10,2 / 2,18,9,1,\\N,R,2,0,1", "7>9"),
    ],
)  # fmt: skip
def test_they_need_no_options(read, table, votes):
    assert read(lines(table)) == votes


def test_a_shared_chat_is_no_vote_beside_both_bad(read):
    assert read([{"type": x, "models": ["p", "q"]} for x in ("bothbad_vote", "share")]) == "p=q"


@pytest.mark.parametrize(
    "header",
    ["w_user,b_user,w_result,b_result", "white.username,black.username,white.result,black.result"],
)
def test_chess_com_has_a_result_for_each_side(read, header):
    games = f"{header}\np,q,win,resigned\nq,r,timeout,win\nr,p,agreed,agreed\np,r,,\n"
    assert read(games) == "p>q q<r r=p"
    assert read.fault(games + "p,q,1,0\n") == ("bad-outcome", 6)
